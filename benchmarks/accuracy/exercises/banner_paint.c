/* cause: store-throughput not-vectorised. A rectangle is painted with three byte stores a pixel; the fix paints one
 * row and copies it with wide stores. */
#include "../support.h"

enum { WIDTH = 200, HEIGHT = 64, BANNERS = 100000 };

typedef struct {
    uint8_t r, g, b;
} Pixel;

static inline void paint_row(Pixel *row, size_t width, uint32_t colour) {
    for (size_t x = 0; x < width; x++) {
        row[x].r = colour >> 16; /* HERE */
        row[x].g = colour >> 3;  /* HERE */
        row[x].b = colour;       /* HERE */
    }
}

NOINLINE static void paint(Pixel *canvas, size_t width, uint32_t colour) {
    for (size_t y = 0; y < HEIGHT; y++) paint_row(canvas + y * WIDTH, width, colour);
}

NOINLINE static void paint_by_copy(Pixel *canvas, size_t width, uint32_t colour) {
    paint_row(canvas, width, colour);
    for (size_t y = 1; y < HEIGHT; y++) memcpy(canvas + y * WIDTH, canvas, width * sizeof *canvas);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    Pixel *canvas = calloc(WIDTH * HEIGHT, sizeof *canvas);
    uint64_t total = 0;
    for (int i = 0; i < BANNERS; i++) {
        (fixed ? paint_by_copy : paint)(canvas, configured(192), random_below(1 << 24));
        Pixel probe = canvas[random_below(WIDTH * HEIGHT)];
        total += probe.r + probe.g + probe.b;
    }
    print_result(total);
}
