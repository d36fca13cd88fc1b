/* cause: none. Matrices are multiplied row by row, and every product is a new one.
 * After the fix in https://github.com/lballabio/quantlib-old/pull/96 */
#include <cstdio>
#include <vector>

struct Matrix {
    int size;
    std::vector<double> cells;
    explicit Matrix(int n) : size(n), cells(n * n) {}
    double *operator[](int row) {
        return &cells[row * size];
    }
    const double *operator[](int row) const {
        return &cells[row * size];
    }
};

static Matrix operator*(const Matrix &a, const Matrix &b) {
    Matrix product(a.size);
    for (int i = 0; i < a.size; i++)
        for (int k = 0; k < a.size; k++) {
            double weight = a[i][k];
            for (int j = 0; j < a.size; j++) product[i][j] += weight * b[k][j];
        }
    return product;
}

static Matrix monthly_moves(int grades) {
    Matrix moves(grades);
    for (int from = 0; from < grades; from++) {
        double total = 0;
        for (int to = 0; to < grades; to++) total += moves[from][to] = 1.0 / (1 + (to - from) * (to - from));
        for (int to = 0; to < grades; to++) moves[from][to] /= total;
    }
    return moves;
}

int main() {
    Matrix moves = monthly_moves(700);
    for (int months = 2; months <= 64; months *= 2) {
        moves = moves * moves;
        std::printf("%d months: %.6f keep their grade\n", months, moves[350][350]);
    }
}
