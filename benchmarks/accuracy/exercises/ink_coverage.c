/* cause: dependency-chain store-forwarding. Nearly every pixel of a scanned page is white, so each addition to that bin
 * waits for the one before to pass through memory; fixed, four histograms take turns. */
#include "../support.h"

enum { PIXELS = 1 << 16, SHADES = 256, ROUNDS = 6000 };

static uint8_t page[PIXELS];
static uint16_t bins[4][SHADES + 16];

NOINLINE static void count_shades(void) {
    for (int i = 0; i < PIXELS; i++) bins[0][page[i]]++; /* HERE */
}

NOINLINE static void count_shades_in_turn(void) {
    for (int i = 0; i < PIXELS; i += 4) {
        bins[0][page[i]]++;
        bins[1][page[i + 1]]++;
        bins[2][page[i + 2]]++;
        bins[3][page[i + 3]]++;
    }
}

static uint64_t ink_used(void) {
    uint64_t ink = 0;
    for (int shade = 0; shade < SHADES; shade++)
        for (int copy = 0; copy < 4; copy++) ink += bins[copy][shade] * (SHADES - shade);
    return ink;
}

int main(int argc, char **argv) {
    for (int i = 0; i < PIXELS; i++) page[i] = random_below(200) ? 255 : random_below(255);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        memset(bins, 0, sizeof bins);
        (wants_fix(argc, argv) ? count_shades_in_turn : count_shades)();
        total += ink_used();
    }
    print_result(total);
}
