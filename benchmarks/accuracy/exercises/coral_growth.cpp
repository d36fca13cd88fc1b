/* cause: none. A game of life on a noisy grid, with 64 cells in a word and a rule of bit operations that has no
 * branches. */
#include "../support.h"

#include <bitset>
#include <vector>

struct Sum {
    uint64_t ones, twos;
};

static inline Sum add(uint64_t a, uint64_t b, uint64_t c) {
    return {a ^ b ^ c, (a & b) | (c & (a ^ b))};
}

static inline Sum across(uint64_t row) {
    return add(row << 1 | row >> 63, row, row >> 1 | row << 63);
}

class Reef {
  public:
    explicit Reef(size_t length) : now_(length), next_(length) {
        for (uint64_t &row : now_) row = scramble(random_below(1 << 30));
    }

    /* A cell lives if its block of nine holds three, or four with the cell itself alive. */
    NOINLINE void grow() {
        Sum above = across(now_[0]), level = across(now_[1]);
        for (size_t y = 1, last = now_.size() - 1; y < last; y++) {
            const Sum below = across(now_[y + 1]);
            const Sum low = add(above.ones, level.ones, below.ones), high = add(above.twos, level.twos, below.twos);
            const uint64_t two = low.twos ^ high.ones, four = high.twos ^ (low.twos & high.ones);
            next_[y] = (low.ones & two & ~four) | (now_[y] & ~low.ones & ~two & four);
            above = level;
            level = below;
        }
        now_.swap(next_);
    }

    void settle(size_t row, uint64_t larvae) {
        now_[1 + row % (now_.size() - 2)] ^= larvae;
    }

    uint64_t cover() const {
        uint64_t cells = 0;
        for (uint64_t row : now_) cells += std::bitset<64>(row).count();
        return cells;
    }

  private:
    std::vector<uint64_t> now_, next_;
};

int main() {
    Reef reef(configured(1200));
    const int rounds = 200000;
    for (int round = 0; round < rounds; round++) {
        reef.settle(round * 37, scramble(round));
        reef.grow();
    }
    print_result(reef.cover());
}
