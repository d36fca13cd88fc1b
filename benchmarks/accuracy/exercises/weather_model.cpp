/* cause: none. A matrix product in register tiles, on operands that stay in the caches. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <initializer_list>

using Lane = float __attribute__((vector_size(32)));
constexpr int ORDER = 48, LANES = ORDER / 8;

struct Matrix {
    Lane rows[ORDER][LANES];
};

template <int Rows, int Columns>
static inline void tile(const Matrix &a, const Matrix &b, Matrix &product, int top, int left) {
    Lane sums[Rows][Columns] = {};
    const float *factors = reinterpret_cast<const float *>(a.rows[top]);
    for (int k = 0; k < ORDER; k++)
        for (int r = 0; r < Rows; r++)
            for (int c = 0; c < Columns; c++) sums[r][c] += factors[r * ORDER + k] * b.rows[k][left + c];
    for (int r = 0; r < Rows; r++)
        for (int c = 0; c < Columns; c++) product.rows[top + r][left + c] = sums[r][c];
}

NOINLINE static void multiply(const Matrix &a, const Matrix &b, Matrix &product) {
    for (int top = 0; top < ORDER; top += 4)
        for (int left = 0; left < LANES; left += 3) tile<4, 3>(a, b, product, top, left);
}

int main() {
    static Matrix transition, members, forecast;
    for (Matrix *matrix : {&transition, &members})
        for (auto &row : matrix->rows)
            for (int k = 0; k < ORDER; k++) row[k / 8][k % 8] = random_below(16);
    uint64_t total = 0;
    const int rounds = 350000;
    for (int round = 0; round < rounds; round++) {
        multiply(transition, members, forecast);
        touch(&forecast);
        total += int64_t(forecast.rows[round % ORDER][0][0]);
    }
    print_result(total);
}
