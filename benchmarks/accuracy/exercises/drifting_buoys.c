/* cause: memory-latency. A buoy's next cell in a 64 MB map of currents is computed in vector registers from the last
 * one read, and buoys are followed one at a time; fixed, all take a step in turn, so their reads overlap. */
#include "../support.h"
#include <emmintrin.h>

enum { SIDE = 2048, BUOYS = 64, STEPS = 1000, ROUNDS = 100 };

static inline __m128 drift(const __m128 *currents, __m128 position) {
    const __m128i cell = _mm_and_si128(_mm_cvttps_epi32(position), _mm_set1_epi32(SIDE - 1));
    const __m128i row_start = _mm_slli_epi32(_mm_srli_si128(cell, 4), 11);
    const __m128 current = currents[_mm_cvtsi128_si32(_mm_add_epi32(cell, row_start))]; /* HERE */
    return _mm_add_ps(position, current);                                               /* HERE */
}

NOINLINE static void follow_each(const __m128 *currents, __m128 *buoys) {
    for (int buoy = 0; buoy < BUOYS; buoy++) {
        __m128 position = buoys[buoy];
        for (int step = 0; step < STEPS; step++) position = drift(currents, position); /* HERE */
        buoys[buoy] = position;
    }
}

NOINLINE static void follow_together(const __m128 *currents, __m128 *buoys) {
    for (int step = 0; step < STEPS; step++)
        for (int buoy = 0; buoy < BUOYS; buoy++) buoys[buoy] = drift(currents, buoys[buoy]);
}

int main(int argc, char **argv) {
    __m128 *currents = allocate_pages(SIDE * SIDE * sizeof *currents, MADV_HUGEPAGE), buoys[BUOYS];
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        const uint64_t bits = scramble(i);
        currents[i] = _mm_setr_ps((uint16_t)bits / 128.0f, (uint16_t)(bits >> 16) / 128.0f, 0, 0);
    }
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BUOYS; i++) {
            const float x = random_below(SIDE), y = random_below(SIDE);
            buoys[i] = _mm_setr_ps(x, y, 0, 0);
        }
        (wants_fix(argc, argv) ? follow_together : follow_each)(currents, buoys);
        for (int i = 0; i < BUOYS; i++) total += _mm_cvttss_si32(buoys[i]);
    }
    print_result(total);
}
