/* cause: none. A matrix product, row by row: its nested loops are the work that was asked for.
 * After the product in https://github.com/chrchang/plink-ng/issues/213 */
#include <stdio.h>

enum { SAMPLES = 512, VARIANTS = 256, BLOCKS = 60 };

static float dosage[SAMPLES][VARIANTS], transposed[VARIANTS][SAMPLES], kinship[SAMPLES][SAMPLES];

static void read_block(void) {
    static unsigned state = 1;
    for (int s = 0; s < SAMPLES; s++)
        for (int v = 0; v < VARIANTS; v++) {
            state = state * 1664525 + 1013904223;
            dosage[s][v] = transposed[v][s] = (float)((state >> 20) % 3) - 1;
        }
}

int main(void) {
    for (int block = 0; block < BLOCKS; block++) {
        read_block();
        for (int i = 0; i < SAMPLES; i++)
            for (int v = 0; v < VARIANTS; v++)
                for (int j = 0; j < SAMPLES; j++) kinship[i][j] += dosage[i][v] * transposed[v][j];
    }
    double trace = 0;
    for (int i = 0; i < SAMPLES; i++) trace += kinship[i][i];
    printf("%.0f %.0f\n", trace, kinship[3][7]);
    return 0;
}
