/* cause: sparse-access. The inner loop of a matrix product walks down a column, and uses little of each cache line;
 * fixed, the two inner loops change places. */
/* flags: -O3 -g */
#include "../support.h"

enum { SECTORS = 2600, PRODUCTS = 16, ROUNDS = 4 };

typedef double row[SECTORS];

NOINLINE static void multiply_by_columns(row *restrict out, row *restrict demand, row *restrict inputs) {
    for (int i = 0; i < PRODUCTS; i++)
        for (int j = 0; j < SECTORS; j++)
            for (int k = 0; k < SECTORS; k++) out[i][j] += demand[i][k] * inputs[k][j]; /* HERE */
}

NOINLINE static void multiply_by_rows(row *restrict out, row *restrict demand, row *restrict inputs) {
    for (int i = 0; i < PRODUCTS; i++)
        for (int k = 0; k < SECTORS; k++)
            for (int j = 0; j < SECTORS; j++) out[i][j] += demand[i][k] * inputs[k][j];
}

static row *random_matrix(int rows) {
    row *matrix = allocate_pages(rows * sizeof(row), MADV_HUGEPAGE);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < SECTORS; j++) matrix[i][j] = random_below(16);
    return matrix;
}

int main(int argc, char **argv) {
    row *demand = random_matrix(PRODUCTS), *inputs = random_matrix(SECTORS), *out = random_matrix(PRODUCTS);
    for (int round = 0; round < ROUNDS; round++)
        (wants_fix(argc, argv) ? multiply_by_rows : multiply_by_columns)(out, demand, inputs);
    uint64_t total = 0;
    for (int i = 0; i < PRODUCTS; i++)
        for (int j = 0; j < SECTORS; j++) total += (uint64_t)out[i][j];
    print_result(total);
}
