/* cause: cache-conflict. Rows are 4096 bytes apart, so a column of the crop falls into one cache set; the fix pads
 * each row by a cache line. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { CROP = 256, FRAMES = 4500 };

typedef struct {
    size_t pitch;
    uint32_t *pixels;
} Photo;

static Photo load_photo(size_t width, size_t height, size_t padding) {
    Photo photo = {width + padding, allocate_pages((width + padding) * height * 4, MADV_HUGEPAGE)};
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) photo.pixels[y * photo.pitch + x] = random_below(1 << 24);
    return photo;
}

NOINLINE static void turn_crop(const Photo *photo, size_t left, uint32_t *restrict out) {
    for (size_t x = 0; x < CROP; x++)
        for (size_t y = 0; y < CROP; y++) out[x * CROP + y] = photo->pixels[y * photo->pitch + left + x]; /* HERE */
}

int main(int argc, char **argv) {
    Photo photo = load_photo(configured(1024), CROP, wants_fix(argc, argv) ? 16 : 0);
    uint32_t *out = malloc(CROP * CROP * sizeof *out);
    uint64_t total = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        turn_crop(&photo, frame / 16 % 512, out);
        total += out[random_below(CROP * CROP)];
    }
    print_result(total);
}
