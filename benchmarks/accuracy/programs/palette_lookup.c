/* cause: none. Loads at random addresses, but independent ones, from a palette that stays in L1. */
#include "../support.h"

enum { PIXELS = 3000, COLOURS = 256 };

NOINLINE static void expand(uint32_t *out, const uint8_t *indexed, const uint32_t *palette) {
    for (int i = 0; i < PIXELS; i++) out[i] = palette[indexed[i]];
}

int main(void) {
    static uint32_t palette[COLOURS], out[PIXELS];
    static uint8_t indexed[PIXELS];
    for (int i = 0; i < COLOURS; i++) palette[i] = random_below(1 << 24);
    for (int i = 0; i < PIXELS; i++) indexed[i] = random_below(COLOURS);
    for (int line = 0; line < 1200000; line++) {
        expand(out, indexed, palette);
        touch(out);
    }
    print_result(out[17]);
}
