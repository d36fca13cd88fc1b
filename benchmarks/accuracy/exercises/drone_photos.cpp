/* cause: page-faults. Each photograph is developed into a new 36 MB buffer, which malloc maps afresh and the kernel
 * fills a page at a time; fixed, one buffer serves them all. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <memory>
#include <vector>

constexpr size_t WIDTH = 3600, HEIGHT = 2500;
using Bitmap = std::unique_ptr<uint32_t[]>;

NOINLINE static void develop(const std::vector<uint8_t> &raw, uint32_t tint, uint32_t *pixels) {
    for (size_t i = 0; i < raw.size(); i++) pixels[i] = 0xff000000 | (raw[i] * 0x010101 ^ tint); /* HERE */
}

static uint64_t thumbnail(const uint32_t *pixels) {
    uint64_t sum = 0;
    for (size_t y = 0; y < HEIGHT; y += 50)
        for (size_t x = 0; x < WIDTH; x += 50) sum += pixels[y * WIDTH + x];
    return sum;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint8_t> raw(WIDTH * HEIGHT);
    for (size_t i = 0; i < raw.size(); i++) raw[i] = i * 37 >> 4;
    Bitmap bitmap;
    uint64_t total = 0;
    const int rounds = 45;
    for (int round = 0; round < rounds; round++) {
        if (!fixed || !bitmap) bitmap.reset(new uint32_t[raw.size()]); /* HERE */
        develop(raw, round * 0x030201, bitmap.get());
        total += thumbnail(bitmap.get());
    }
    print_result(total);
}
