/* cause: store-throughput not-vectorised. Runs of colour are painted with four one-byte stores for each pixel; fixed,
 * with one 16-byte store for each four pixels. */
/* flags: -O2 -fno-tree-vectorize -fno-store-merging -g */
#include "../support.h"

enum { WIDTH = 256, LINES = 24, RUN = 64 };

struct colour {
    uint8_t red, green, blue, alpha;
};

NOINLINE static void paint(uint8_t *out, size_t pixels, const struct colour *ink) {
    const uint8_t red = ink->red, green = ink->green, blue = ink->blue;
    for (uint8_t *end = out + 4 * pixels; out != end; out += 4) {
        out[0] = blue;  /* HERE */
        out[1] = green; /* HERE */
        out[2] = red;   /* HERE */
        out[3] = 255;   /* HERE */
    }
}

NOINLINE static void paint_v2(uint8_t *out, size_t pixels, const struct colour *ink) {
    typedef uint32_t quad __attribute__((vector_size(16)));
    const uint32_t pixel = ink->blue | ink->green << 8 | ink->red << 16 | 255u << 24;
    const quad four = {pixel, pixel, pixel, pixel};
    for (uint8_t *end = out + 4 * pixels; out != end; out += sizeof four) memcpy(out, &four, sizeof four);
}

static void draw_backdrop(uint8_t *strip, const struct colour *palette, int scroll, bool revised) {
    const size_t run = configured(RUN);
    for (size_t i = 0; i < WIDTH * LINES / RUN; i++)
        (revised ? paint_v2 : paint)(strip + 4 * run * i, run, &palette[(i + scroll) % 64]);
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    static _Alignas(64) uint8_t strip[4 * WIDTH * LINES];
    struct colour palette[64];
    for (int i = 0; i < 64; i++) palette[i] = (struct colour){4 * i, 255 - i, random_below(256), 255};
    uint64_t total = 0;
    const int rounds = 200000;
    for (int round = 0; round < rounds; round++) {
        draw_backdrop(strip, palette, round, fixed);
        total += strip[round % sizeof strip];
    }
    print_result(total);
}
