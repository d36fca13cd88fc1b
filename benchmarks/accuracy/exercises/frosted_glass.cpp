/* cause: not-vectorised. A Gaussian blur clamps the position of every tap, which keeps the loop scalar; fixed, each row
 * is copied with its edges repeated. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

constexpr int RADIUS = 3;
constexpr int WEIGHTS[] = {1, 6, 15, 20, 15, 6, 1};

struct Picture {
    int width, height;
    std::vector<uint8_t> pixels;
    Picture(int width, int height) : width(width), height(height), pixels(size_t(width) * height) {}
};

NOINLINE static void blur_row(uint8_t *out, const uint8_t *row, int width) {
    for (int x = 0; x < width; x++) {
        int sum = 32;
        for (int tap = -RADIUS; tap <= RADIUS; tap++) {
            const int at = std::min(std::max(x + tap, 0), width - 1); /* HERE */
            sum += row[at] * WEIGHTS[tap + RADIUS];                   /* HERE */
        }
        out[x] = sum >> 6; /* HERE */
    }
}

NOINLINE static void blur_padded_row(uint8_t *out, const uint8_t *row, int width) {
    std::vector<uint8_t> padded(width + 2 * RADIUS, row[0]);
    std::copy_n(row, width, padded.begin() + RADIUS);
    for (int i = 0; i < RADIUS; i++) padded[RADIUS + width + i] = row[width - 1];
    const uint8_t *in = padded.data();
    for (int x = 0; x < width; x++) {
        int sum = 32;
        for (int tap = 0; tap <= 2 * RADIUS; tap++) sum += in[x + tap] * WEIGHTS[tap];
        out[x] = sum >> 6;
    }
}

int main(int argc, char **argv) {
    const auto blur = wants_fix(argc, argv) ? blur_padded_row : blur_row;
    Picture scene(int(configured(900)), 600), frosted(scene.width, scene.height);
    for (uint8_t &pixel : scene.pixels) pixel = random_below(256);
    for (int pass = 0; pass < 380; pass++) {
        for (int y = 0; y < scene.height; y++)
            blur(&frosted.pixels[y * scene.width], &scene.pixels[y * scene.width], scene.width);
        std::swap(scene, frosted);
    }
    uint64_t total = 0;
    for (uint8_t pixel : scene.pixels) total += pixel;
    print_result(total);
}
