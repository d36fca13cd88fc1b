/* cause: store-throughput. Each pixel of an enlarged banner is written one channel at a time; fixed, it is written as
 * one word. */
/* flags: -O2 -g -fno-tree-vectorize -fno-store-merging */
#include "../support.h"

#include <array>
#include <vector>

struct Colour {
    uint8_t red, green, blue, alpha;
};

class Canvas {
  public:
    static constexpr size_t zoom = 4;

    Canvas(size_t columns, size_t rows) : columns_(columns), bytes_(columns * rows * zoom * sizeof(Colour)) {}

    template <bool whole> NOINLINE void draw(size_t row, const std::vector<Colour> &cells) {
        uint8_t *out = &bytes_[row * columns_ * zoom * sizeof(Colour)];
        for (const Colour colour : cells) {
#pragma GCC unroll 4
            for (size_t i = 0; i < zoom; i++, out += sizeof colour) {
                if constexpr (whole) {
                    memcpy(out, &colour, sizeof colour);
                } else {
                    out[0] = colour.red;   /* HERE */
                    out[1] = colour.green; /* HERE */
                    out[2] = colour.blue;  /* HERE */
                    out[3] = colour.alpha; /* HERE */
                }
            }
        }
    }

    uint8_t sample(size_t position) const {
        return bytes_[position % bytes_.size()];
    }

  private:
    size_t columns_;
    std::vector<uint8_t> bytes_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::array<std::vector<Colour>, 8> banner;
    for (auto &line : banner)
        for (size_t x = 0; x < 160; x++)
            line.push_back({uint8_t(random_below(256)), uint8_t(x), uint8_t(random_below(256)), 255});
    Canvas canvas(160, banner.size());
    uint64_t result = 0;
    const int rounds = 200000;
    for (int round = 0; round < rounds; round++) {
        for (size_t row = 0; row < banner.size(); row++) {
            const auto &line = banner[(row + round) % banner.size()];
            fixed ? canvas.draw<true>(row, line) : canvas.draw<false>(row, line);
        }
        result += canvas.sample(round);
    }
    print_result(result);
}
