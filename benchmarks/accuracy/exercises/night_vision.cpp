/* cause: not-vectorised. A byte store might change the vectors and settings it is reached through, so they are read
 * again for each pixel; fixed, they are copied to locals first. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <vector>

class Intensifier {
  public:
    Intensifier(size_t pixels, uint8_t gain, uint8_t floor)
        : dark_(pixels), shown_(pixels), gain_(gain), floor_(floor) {
        for (uint8_t &level : dark_) level = random_below(12);
    }

    NOINLINE void show(const std::vector<uint8_t> &frame) {
        for (size_t i = 0; i < shown_.size(); i++)                           /* HERE */
            shown_[i] = blend(shown_[i], frame[i], dark_[i], gain_, floor_); /* HERE */
    }

    NOINLINE void show_from_locals(const std::vector<uint8_t> &frame) {
        uint8_t *shown = shown_.data();
        const uint8_t *in = frame.data(), *dark = dark_.data(), gain = gain_, floor = floor_;
        for (size_t i = 0, size = shown_.size(); i < size; i++) shown[i] = blend(shown[i], in[i], dark[i], gain, floor);
    }

    uint64_t brightness() const {
        return std::accumulate(shown_.begin(), shown_.end(), uint64_t{0});
    }

  private:
    static uint8_t blend(uint8_t before, uint8_t raw, uint8_t dark, uint8_t gain, uint8_t floor) {
        const uint8_t signal = std::max(raw, dark) - dark;             /* HERE */
        const uint16_t boosted = uint16_t(signal * gain) / 16 + floor; /* HERE */
        return (before + std::min<uint16_t>(boosted, 255) + 1) / 2;    /* HERE */
    }

    std::vector<uint8_t> dark_, shown_;
    uint8_t gain_, floor_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t pixels = 320 * 240;
    std::vector<std::vector<uint8_t>> frames(3, std::vector<uint8_t>(pixels));
    for (auto &frame : frames) std::generate(frame.begin(), frame.end(), [] { return 12 + random_below(60); });
    Intensifier tube(pixels, configured(44), configured(9));
    const int rounds = 6000;
    for (int round = 0; round < rounds; round++) {
        const auto &frame = frames[round % frames.size()];
        fixed ? tube.show_from_locals(frame) : tube.show(frame);
    }
    print_result(tube.brightness());
}
