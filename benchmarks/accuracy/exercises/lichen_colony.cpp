/* cause: branch-mispredict. The rule for each cell of a noisy game of life is a switch on its neighbour count; fixed,
 * the rule is a bit mask. */
#include "../support.h"

#include <numeric>
#include <vector>

class Colony {
  public:
    explicit Colony(int side) : side_(side), now_(side * side), next_(side * side) {
        for (int y = 1; y < side - 1; y++)
            for (int x = 1; x < side - 1; x++) now_[y * side + x] = random_below(2);
    }

    template <bool masked> NOINLINE void grow() {
        const int side = side_;
        for (int y = 1; y < side - 1; y++) {
            const uint8_t *row = &now_[y * side];
            uint8_t *out = &next_[y * side];
            for (int x = 1; x < side - 1; x++) {
                const int count = neighbours(row + x, side);
                if constexpr (masked) {
                    out[x] = (0b00011000 | row[x] << 2 | row[x] << 6) >> count & 1;
                } else {
                    switch (count) {                /* HERE */
                    case 2:                         /* HERE */
                    case 6: out[x] = row[x]; break; /* HERE */
                    case 3:
                    case 4: out[x] = 1; break; /* HERE */
                    default: out[x] = 0;       /* HERE */
                    }
                }
            }
        }
        now_.swap(next_);
    }

    uint64_t population() const {
        return std::accumulate(now_.begin(), now_.end(), uint64_t{0});
    }

  private:
    static int neighbours(const uint8_t *cell, int side) {
        const uint8_t *above = cell - side, *below = cell + side;
        return above[-1] + above[0] + above[1] + cell[-1] + cell[1] + below[-1] + below[0] + below[1];
    }

    int side_;
    std::vector<uint8_t> now_, next_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    Colony colony(configured(450));
    const int rounds = 700;
    for (int round = 0; round < rounds; round++) fixed ? colony.grow<true>() : colony.grow<false>();
    print_result(colony.population());
}
