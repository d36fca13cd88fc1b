/* cause: none. A matrix is read down its columns, but it stays in L1 and its rows spread over all the sets. */
#include "../support.h"

enum { SIDE = 40 };

NOINLINE static void transpose(double *to, const double *from, size_t side) {
    for (size_t row = 0; row < side; row++) {
#pragma GCC unroll 8
        for (size_t column = 0; column < side; column++) to[row * side + column] = from[column * side + row];
    }
}

int main(void) {
    static double matrix[SIDE * SIDE], transposed[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) matrix[i] = random_below(1000);
    for (int step = 0; step < 2000000; step++) {
        transpose(transposed, matrix, configured(SIDE));
        touch(transposed);
    }
    print_result(transposed[1]);
}
