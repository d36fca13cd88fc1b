/* cause: store-forwarding. A pixel is written as separate bytes and at once read as a word. A load cannot collect its
   bytes from several pending stores, so it waits for them to reach the cache. The fix builds the word in a register. */
#include "example.h"

#include <endian.h>

enum { PIXELS = 110000000 };

union pixel {
    struct {
        uint8_t red, green, blue, alpha;
    };
    uint32_t word;
};

SEPARATE static void set_bytes(union pixel *pixel, uint8_t red, uint8_t green, uint8_t blue) {
    pixel->red = red;
    pixel->green = green;
    pixel->blue = blue;
}

SEPARATE static void set_word(union pixel *pixel, uint8_t red, uint8_t green, uint8_t blue) {
    pixel->word = htole32(red | green << 8 | blue << 16);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    union pixel pixel = {.word = 0};
    uint64_t sum = 0;
    for (uint32_t i = 0; i < PIXELS; i++) {
        (fixed ? set_word : set_bytes)(&pixel, i, i * 3, i * 5);
        sum += pixel.word; /* HERE */
    }
    return print_result(sum);
}
