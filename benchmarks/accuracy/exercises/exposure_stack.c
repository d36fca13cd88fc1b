/* cause: memory-bandwidth. Each correction makes its own pass over two 64 MB images; fixed, all corrections are applied
 * to one tile while it is in the cache. */
/* flags: -O3 -g -mavx2 */
#include "../support.h"

enum { PIXELS = 1 << 24, TILE = 2048, CORRECTIONS = 12, ROUNDS = 15 };

NOINLINE static void correct(float *restrict image, const float *restrict dark, size_t count, float gain) {
    for (size_t i = 0; i < count; i++) image[i] = image[i] * gain + dark[i]; /* HERE */
}

static void develop(float *image, const float *dark, size_t tile) {
    for (size_t start = 0; start < PIXELS; start += tile)
        for (int i = 0; i < CORRECTIONS; i++) correct(image + start, dark + start, tile, 0.5f + i / 32.0f);
}

static uint64_t brightness(const float *image) {
    uint64_t total = 0;
    for (size_t i = 0; i < PIXELS; i += 1021) total += (uint64_t)image[i];
    return total;
}

int main(int argc, char **argv) {
    float *image = allocate_pages(PIXELS * sizeof *image, MADV_HUGEPAGE);
    float *dark = allocate_pages(PIXELS * sizeof *dark, MADV_HUGEPAGE);
    for (int i = 0; i < PIXELS; i++) {
        image[i] = i % 4096;
        dark[i] = 1 + i % 16;
    }
    const size_t tile = configured(wants_fix(argc, argv) ? TILE : PIXELS);
    for (int round = 0; round < ROUNDS; round++) develop(image, dark, tile);
    print_result(brightness(image));
}
