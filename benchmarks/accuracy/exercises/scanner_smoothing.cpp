/* cause: sparse-access. The vertical filter walks down the columns of a wide image; fixed, it walks along the rows. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <vector>

class Image {
  public:
    Image(int width, int height) : width(width), height(height), pixels_(size_t(width) * height) {}
    float &at(int x, int y) {
        return pixels_[size_t(y) * width + x];
    }
    float at(int x, int y) const {
        return pixels_[size_t(y) * width + x];
    }
    const int width, height;

  private:
    std::vector<float> pixels_;
};

constexpr std::array<float, 5> taps{0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

static inline float smoothed(const Image &page, int x, int y) {
    float sum = 0;
    for (int k = 0; k < 5; k++) sum += taps[k] * page.at(x, y + k - 2); /* HERE */
    return std::min(sum, 240.f);
}

NOINLINE static void smooth_by_column(const Image &page, Image &out) {
    for (int x = 0; x < page.width; x++)
        for (int y = 2; y < page.height - 2; y++) out.at(x, y) = smoothed(page, x, y); /* HERE */
}

NOINLINE static void smooth_by_row(const Image &page, Image &out) {
    for (int y = 2; y < page.height - 2; y++)
        for (int x = 0; x < page.width; x++) out.at(x, y) = smoothed(page, x, y);
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    Image page(configured(1700), configured(2340)), out(page.width, page.height);
    for (int y = 0; y < page.height; y++)
        for (int x = 0; x < page.width; x++) page.at(x, y) = (x * 7 ^ y * 13) & 255;
    uint64_t result = 0;
    const int rounds = 26;
    for (int round = 0; round < rounds; round++) {
        (fixed ? smooth_by_row : smooth_by_column)(page, out);
        result += uint64_t(16 * out.at(round + 5, round + 9));
    }
    print_result(result);
}
