/* cause: repeated-work. The filter's weights are worked out again for every row; fixed, once for each column.
 * After https://github.com/antirez/ds4/pull/1008 */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 6000, HEIGHT = 4000, NARROW = 1350, TAPS = 26 };
static unsigned char photo[HEIGHT][WIDTH + TAPS], result[HEIGHT][NARROW];
static const float SCALE = (float)WIDTH / NARROW;

static float lanczos(float distance) {
    float x = (float)M_PI * distance;
    return fabsf(distance) >= 3 ? 0 : x == 0 ? 1 : 3 * sinf(x) * sinf(x / 3) / (x * x); /* HERE */
}

static void tap_weights(int column, float *weights) {
    float centre = column * SCALE - (int)(column * SCALE) + TAPS / 2;
    for (int tap = 0; tap < TAPS; tap++) weights[tap] = lanczos((tap - centre) / SCALE) / SCALE; /* HERE */
}

static unsigned char filter(const unsigned char *pixels, const float *weights) {
    float sum = 0.5f;
    for (int tap = 0; tap < TAPS; tap++) sum += pixels[tap] * weights[tap];
    return sum < 0 ? 0 : sum > 255 ? 255 : sum;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && !strcmp(argv[1], "fixed");
    static float weights[NARROW][TAPS];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH + TAPS; x++) photo[y][x] = (x / 9 + y / 5) ^ (x >> 6);
    unsigned checksum = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < NARROW; x++) {
            if (!fixed || y == 0) tap_weights(x, weights[x]); /* HERE */
            result[y][x] = filter(&photo[y][(int)(x * SCALE)], weights[x]);
            checksum = checksum * 33 + result[y][x];
        }
    }
    printf("%dx%d %08x\n", NARROW, HEIGHT, checksum);
    return 0;
}
