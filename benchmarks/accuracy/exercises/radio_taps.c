/* cause: none. A filter whose outputs are independent, vectorised and held in the first-level cache. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { TAPS = 12, SAMPLES = 512, ROUNDS = 9000000 };

typedef struct {
    float weight[TAPS];
} Filter;

static Filter triangle(void) {
    Filter filter;
    for (int t = 0; t < TAPS; t++) filter.weight[t] = t < TAPS / 2 ? t + 1 : TAPS - t;
    return filter;
}

/* `phases` holds the input split by tap, as in a polyphase decimator. */
NOINLINE static void decimate(const Filter *filter, float (*restrict phases)[SAMPLES + 16], float *restrict out) {
    for (int i = 0; i < SAMPLES; i++) {
        float sum = 0;
        for (int t = 0; t < TAPS; t++) sum += filter->weight[t] * phases[t][i];
        out[i] = sum;
    }
}

int main(void) {
    static _Alignas(64) float phases[TAPS][SAMPLES + 16], out[SAMPLES];
    Filter filter = triangle();
    for (int t = 0; t < TAPS; t++)
        for (int i = 0; i < SAMPLES; i++) phases[t][i] = random_below(256);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        touch(phases);
        touch(&filter);
        decimate(&filter, phases, out);
        total += (uint64_t)out[round % SAMPLES];
    }
    print_result(total);
}
