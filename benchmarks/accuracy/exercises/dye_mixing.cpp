/* cause: split-access. Rows of 257 16-bit levels start anywhere in a cache line, so many vector loads and stores
 * straddle two; fixed, the rows are padded to start on a line. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

class Matrix {
  public:
    Matrix(size_t rows, size_t pitch)
        : rows(rows), pitch_(pitch), cells_(static_cast<uint16_t *>(aligned_alloc(64, (rows * pitch + 31) / 32 * 64))) {
        std::fill_n(cells_, rows * pitch, 0);
    }
    Matrix(const Matrix &) = delete;
    ~Matrix() {
        free(cells_);
    }
    uint16_t *operator[](size_t row) const {
        return cells_ + row * pitch_;
    }
    const size_t rows;

  private:
    size_t pitch_;
    uint16_t *cells_;
};

/* A row holds a spectrum and then the price. */
constexpr size_t wavelengths = 256;

static inline void dilute(uint16_t *__restrict vat, const uint16_t *__restrict dye, uint16_t amount) {
    for (size_t w = 0; w < wavelengths; w++) vat[w] = amount * dye[w]; /* HERE */
}

NOINLINE static void fill_vats(const Matrix &vats, const Matrix &dyes, const std::vector<uint16_t> &amounts,
                               size_t first) {
    for (size_t vat = 0; vat < vats.rows; vat++) dilute(vats[vat], dyes[(first + vat) & 15], amounts[vat]); /* HERE */
}

int main(int argc, char **argv) {
    const size_t pitch = configured(wants_fix(argc, argv) ? wavelengths + 32 : wavelengths + 1);
    const Matrix vats(configured(28), pitch), dyes(16, pitch);
    for (size_t dye = 0; dye < dyes.rows; dye++)
        std::generate_n(dyes[dye], wavelengths + 1, [] { return random_below(1000); });
    std::vector<uint16_t> amounts(vats.rows);
    for (uint16_t &amount : amounts) amount = 1 + random_below(60);
    uint64_t result = 0;
    const int rounds = 4000000;
    for (int round = 0; round < rounds; round++) {
        fill_vats(vats, dyes, amounts, round);
        result += vats[3][round % wavelengths];
    }
    print_result(result);
}
