/* cause: store-throughput. A row of pixels is painted one byte at a time, and a core commits only one or two stores a
   cycle, whatever their size. The fix paints four whole pixels with each store. */
#include "example.h"

enum { ROW_BYTES = 16384, ROUNDS = 300000 };

typedef uint8_t four_pixels __attribute__((vector_size(16)));

SEPARATE static void paint(uint8_t *row, uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha) {
#pragma GCC unroll 4
    for (uint8_t *p = row; p < row + ROW_BYTES; p += 4) {
        p[0] = red, p[1] = green, p[2] = blue, p[3] = alpha; /* HERE */
    }
}

SEPARATE static void paint_wide(uint8_t *row, uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha) {
    four_pixels colour;
    for (int i = 0; i < 16; i += 4) colour[i] = red, colour[i + 1] = green, colour[i + 2] = blue, colour[i + 3] = alpha;
    for (uint8_t *p = row; p < row + ROW_BYTES; p += sizeof colour) memcpy(p, &colour, sizeof colour);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    uint8_t *row = allocate(ROW_BYTES);
    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        (fixed ? paint_wide : paint)(row, round, 128, 64, 255);
        sum += row[round % ROW_BYTES];
    }
    return print_result(sum);
}
