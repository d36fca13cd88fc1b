/* cause: divider. Each row of a counting sketch takes a 64-bit remainder by a width known only at run time; fixed, the
 * width, a power of two, becomes a mask. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <vector>

class Sketch {
  public:
    explicit Sketch(size_t width) : width_(width) {
        for (auto &row : rows_) row.resize(width);
    }

    template <bool masked> NOINLINE uint64_t count_frequent(const std::vector<uint64_t> &senders, uint32_t limit) {
        uint64_t frequent = 0;
        for (uint64_t sender : senders) {
            const uint64_t step = sender >> 23 | sender << 41;
            uint32_t seen = UINT32_MAX;
            for (auto &row : rows_) {
                const size_t slot = masked ? sender & (width_ - 1) : sender % width_; /* HERE */
                seen = std::min(seen, ++row[slot]);                                   /* HERE */
                sender += step;
            }
            frequent += seen > limit;
        }
        return frequent;
    }

    void age() {
        for (auto &row : rows_)
            for (uint32_t &count : row) count /= 2;
    }

  private:
    size_t width_;
    std::array<std::vector<uint32_t>, 4> rows_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint64_t> senders(20000);
    for (uint64_t &sender : senders) sender = scramble(1 + random_below(1 + random_below(5000)));
    Sketch sketch(configured(1024));
    uint64_t result = 0;
    const int rounds = 4000;
    for (int round = 0; round < rounds; round++) {
        result += fixed ? sketch.count_frequent<true>(senders, 40) : sketch.count_frequent<false>(senders, 40);
        sketch.age();
    }
    print_result(result);
}
