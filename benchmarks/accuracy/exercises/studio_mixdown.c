/* cause: memory-bandwidth. Each effect makes its own pass over two 128 MB takes; fixed, all the effects are applied to
 * one short stretch at a time. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { FRAMES = 32 << 20 };

NOINLINE static void set_gain(float *take, size_t frames, float gain) {
    for (size_t i = 0; i < frames; i++) take[i] *= gain; /* HERE */
}

NOINLINE static void bleed(float *restrict take, const float *restrict other, size_t frames, float amount) {
    for (size_t i = 0; i < frames; i++) take[i] += amount * other[i]; /* HERE */
}

NOINLINE static void rotate(float *restrict left, float *restrict right, size_t frames) {
    for (size_t i = 0; i < frames; i++) {
        const float a = left[i], b = right[i]; /* HERE */
        left[i] = 0.8f * a - 0.6f * b;         /* HERE */
        right[i] = 0.6f * a + 0.8f * b;        /* HERE */
    }
}

static void run_rack(float *left, float *right, size_t frames) {
    const int rounds = 23;
    for (int round = 0; round < rounds; round++) {
        set_gain(left, frames, 0.97f);
        bleed(right, left, frames, 0.05f);
        rotate(left, right, frames);
        set_gain(right, frames, 1.03f);
    }
}

int main(int argc, char **argv) {
    const size_t stretch = wants_fix(argc, argv) ? 2048 : FRAMES;
    float *left = allocate_pages(FRAMES * sizeof(float), MADV_HUGEPAGE);
    float *right = allocate_pages(FRAMES * sizeof(float), MADV_HUGEPAGE);
    for (int i = 0; i < FRAMES; i++) {
        left[i] = 1 + (i & 1023);
        right[i] = 1 + (i >> 2 & 511);
    }
    for (size_t first = 0; first < FRAMES; first += stretch) run_rack(left + first, right + first, stretch);
    uint64_t total = 0;
    for (int i = 0; i < FRAMES; i += 4099) total += (int64_t)(left[i] + right[i]);
    print_result(total);
}
