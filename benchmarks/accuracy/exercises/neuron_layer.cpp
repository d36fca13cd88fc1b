/* cause: none. A small matrix product in row order, vectorised, with its sums in registers. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <memory>

template <int Rows, int Columns> class Matrix {
  public:
    float &operator()(int row, int column) {
        return cells_[row][column];
    }
    float operator()(int row, int column) const {
        return cells_[row][column];
    }
    void randomise() {
        for (auto &row : cells_)
            for (float &cell : row) cell = random_below(16);
    }

  private:
    alignas(64) float cells_[Rows][Columns];
};

template <int N, int K, int M> NOINLINE void multiply(const Matrix<N, K> &a, const Matrix<K, M> &b, Matrix<N, M> &out) {
    for (int i = 0; i < N; i++) {
        float sums[M] = {};
        for (int k = 0; k < K; k++)
            for (int j = 0; j < M; j++) sums[j] += a(i, k) * b(k, j);
        for (int j = 0; j < M; j++) out(i, j) = sums[j];
    }
}

int main() {
    auto inputs = std::make_unique<Matrix<16, 48>>();
    auto weights = std::make_unique<Matrix<48, 128>>();
    auto outputs = std::make_unique<Matrix<16, 128>>();
    inputs->randomise();
    weights->randomise();
    uint64_t total = 0;
    for (int batch = 0; batch < 600000; batch++) {
        (*inputs)(batch % 16, batch % 48) = batch % 13;
        multiply(*inputs, *weights, *outputs);
        total += uint64_t((*outputs)(batch % 16, batch % 128));
    }
    print_result(total);
}
