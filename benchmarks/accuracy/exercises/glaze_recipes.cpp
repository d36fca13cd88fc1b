/* cause: none. A matrix product in register tiles, on aligned data that fits in the cache. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <memory>

constexpr size_t side = 96, tile_rows = 4, tile_columns = 24;

struct alignas(64) Matrix {
    float cells[side][side];
};

using Lanes = float __attribute__((vector_size(32), may_alias));

static inline void multiply_tile(const Matrix &a, const Matrix &b, Matrix &out, size_t top, size_t left) {
    Lanes sums[tile_rows][tile_columns / 8] = {};
    for (size_t k = 0; k < side; k++) {
        const Lanes *oxides = reinterpret_cast<const Lanes *>(&b.cells[k][left]);
        for (size_t i = 0; i < tile_rows; i++)
            for (size_t j = 0; j < tile_columns / 8; j++) sums[i][j] += a.cells[top + i][k] * oxides[j];
    }
    for (size_t i = 0; i < tile_rows; i++)
        for (size_t j = 0; j < tile_columns / 8; j++)
            reinterpret_cast<Lanes *>(&out.cells[top + i][left])[j] = sums[i][j];
}

NOINLINE static void multiply(const Matrix &a, const Matrix &b, Matrix &out) {
    for (size_t left = 0; left < side; left += tile_columns)
        for (size_t top = 0; top < side; top += tile_rows) multiply_tile(a, b, out, top, left);
}

static std::unique_ptr<Matrix> random_matrix() {
    auto matrix = std::make_unique<Matrix>();
    for (auto &row : matrix->cells) std::generate_n(row, side, [] { return random_below(10); });
    return matrix;
}

int main() {
    const auto recipes = random_matrix(), minerals = random_matrix(), glazes = random_matrix();
    uint64_t result = 0;
    const int rounds = 40000;
    for (int round = 0; round < rounds; round++) {
        recipes->cells[round % side][7] = round % 10;
        multiply(*recipes, *minerals, *glazes);
        result += uint64_t(glazes->cells[round % side][11]);
    }
    print_result(result);
}
