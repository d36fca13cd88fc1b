/* cause: cache-conflict. Rotating an image 1024 pixels wide reads down columns whose pixels share one L1 set; fixed,
 * each row is padded by one line. */
#include "../support.h"

enum { WIDTH = 1024, HEIGHT = 256, PADDING = 16 };

struct image {
    uint32_t *pixels;
    size_t pitch;
};

static struct image new_image(size_t pitch, size_t rows) {
    return (struct image){allocate_pages(pitch * rows * sizeof(uint32_t), MADV_HUGEPAGE), pitch};
}

NOINLINE static void rotate_clockwise(struct image to, struct image from) {
    for (size_t x = 0; x < WIDTH; x++) {
        uint32_t *row = to.pixels + x * to.pitch;
#pragma GCC unroll 4
        for (size_t y = 0; y < HEIGHT; y++) row[y] = from.pixels[(HEIGHT - 1 - y) * from.pitch + x]; /* HERE */
    }
}

int main(int argc, char **argv) {
    struct image photo = new_image(wants_fix(argc, argv) ? WIDTH + PADDING : WIDTH, HEIGHT);
    struct image rotated = new_image(HEIGHT, WIDTH);
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++) photo.pixels[y * photo.pitch + x] = random_below(1 << 24);
    uint64_t checksum = 0;
    for (int frame = 0; frame < 1500; frame++) {
        rotate_clockwise(rotated, photo);
        checksum += rotated.pixels[frame];
    }
    print_result(checksum);
}
