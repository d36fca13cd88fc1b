/* cause: cache-conflict. The transpose is tiled, but rows of 4096 bytes put each column of a tile into one cache set;
 * fixed, the rows are padded. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <utility>
#include <vector>

class Quilt {
  public:
    Quilt(size_t side, size_t pitch) : side_(side), pitch_(pitch), patches_(side * pitch) {
        for (size_t row = 0; row < side; row++)
            for (size_t column = 0; column < side; column++) at(row, column) = random_below(1000);
    }

    uint64_t &at(size_t row, size_t column) {
        return patches_[row * pitch_ + column];
    }

    NOINLINE void mirror() {
        for (size_t top = 0; top < side_; top += tile)
            for (size_t left = 0; left <= top; left += tile) mirror_tile(top, left);
    }

  private:
    static constexpr size_t tile = 32;

    void mirror_tile(size_t top, size_t left) {
        for (size_t row = top; row < top + tile; row++) {
            const size_t end = std::min(left + tile, row);
            for (size_t column = left; column < end; column++) std::swap(at(row, column), at(column, row)); /* HERE */
        }
    }

    size_t side_, pitch_;
    std::vector<uint64_t> patches_;
};

int main(int argc, char **argv) {
    const size_t side = configured(512);
    Quilt quilt(side, wants_fix(argc, argv) ? side + 8 : side);
    uint64_t result = 0;
    const int rounds = 850;
    for (int round = 0; round < rounds; round++) {
        quilt.mirror();
        result += quilt.at(round % side, 17)++;
    }
    print_result(result);
}
