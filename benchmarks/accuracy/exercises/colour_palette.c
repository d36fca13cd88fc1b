/* cause: store-forwarding. A colour is written a byte at a time and read back at once as a word; the fix builds it
 * in a register. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { PIXELS = 4096, FRAMES = 40000 };

typedef union {
    uint8_t channel[4];
    uint32_t word;
} Colour;

static uint8_t red[PIXELS], green[PIXELS], blue[PIXELS];

NOINLINE static void set_channels(Colour *colour, uint8_t r, uint8_t g, uint8_t b) {
    colour->channel[0] = r;
    colour->channel[1] = g;
    colour->channel[2] = b;
}

NOINLINE static void set_word(Colour *colour, uint8_t r, uint8_t g, uint8_t b) {
    colour->word = 0xffu << 24 | b << 16 | g << 8 | r;
}

static inline uint64_t fingerprint(void (*set)(Colour *, uint8_t, uint8_t, uint8_t)) {
    Colour colour = {.channel[3] = 255};
    uint64_t sum = 0;
    for (int i = 0; i < PIXELS; i++) {
        set(&colour, red[i], green[i], blue[i]);
        sum += colour.word; /* HERE */
    }
    return sum;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    for (int i = 0; i < PIXELS; i++) red[i] = random_below(256), green[i] = random_below(256), blue[i] = i;
    uint64_t total = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        red[frame % PIXELS]++;
        total += fixed ? fingerprint(set_word) : fingerprint(set_channels);
    }
    print_result(total);
}
