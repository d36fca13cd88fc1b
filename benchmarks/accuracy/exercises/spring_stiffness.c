/* cause: none. A matrix product that fits L1, with its loops in the right order and its sums in vector registers. */
/* flags: -O3 -g -mavx2 -mfma */
#include "../support.h"

enum { N = 32, LANES = 8, BLOCKS = N / LANES, ROUNDS = 1000000 };

typedef float lanes __attribute__((vector_size(32)));

NOINLINE static void multiply(lanes (*restrict out)[BLOCKS], float (*restrict left)[N],
                              lanes (*restrict right)[BLOCKS]) {
    for (int i = 0; i < N; i += 2) {
        lanes upper[BLOCKS] = {0}, lower[BLOCKS] = {0};
        for (int k = 0; k < N; k++)
            for (int j = 0; j < BLOCKS; j++) {
                upper[j] += left[i][k] * right[k][j];
                lower[j] += left[i + 1][k] * right[k][j];
            }
        for (int j = 0; j < BLOCKS; j++) {
            out[i][j] = upper[j];
            out[i + 1][j] = lower[j];
        }
    }
}

int main(void) {
    static float stiffness[N][N];
    static lanes shifts[N][BLOCKS], forces[N][BLOCKS];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            stiffness[i][j] = random_below(10);
            shifts[i][j / LANES][j % LANES] = random_below(10);
        }
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        multiply(forces, stiffness, shifts);
        touch(shifts);
        total += (uint64_t)forces[round % N][0][0];
    }
    print_result(total);
}
