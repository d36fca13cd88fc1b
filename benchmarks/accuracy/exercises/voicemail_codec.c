/* cause: branch-mispredict. An ADPCM encoder decides each bit of a noisy sample with a jump; fixed, with masks. */
#include "../support.h"

enum { SAMPLES = 200000, STEPS = 64 };

struct coder {
    int level, index;
};

static int step_sizes[STEPS];
static const int index_moves[8] = {-1, -1, -1, -1, 2, 4, 6, 8};

static inline int clamp(int value, int low, int high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

static inline int quantise(int error, int step, int *change) {
    int code = 0, amount = step >> 3, rest = abs(error);
    for (int bit = 4; bit; bit >>= 1, step >>= 1) {
        if (rest >= step) { /* HERE */
            code |= bit;
            rest -= step; /* HERE */
            amount += step;
        }
    }
    *change = error < 0 ? -amount : amount;
    return code;
}

static inline int quantise_v2(int error, int step, int *change) {
    int code = 0, amount = step >> 3, rest = abs(error);
#pragma GCC unroll 3
    for (int bit = 4; bit; bit >>= 1, step >>= 1) {
        const int mask = -(rest >= step);
        code |= bit & mask;
        rest -= step & mask;
        amount += step & mask;
    }
    *change = error < 0 ? -amount : amount;
    return code;
}

static inline uint8_t advance(struct coder *coder, int code, int change) {
    coder->level += change;
    coder->index = clamp(coder->index + index_moves[code], 0, STEPS - 1);
    return code | (change < 0) << 3;
}

NOINLINE static void encode(const int16_t *sound, uint8_t *out) {
    struct coder sides[2] = {{0, 0}, {0, 0}};
    for (int i = 0; i < SAMPLES; i++) {
        struct coder *side = &sides[i & 1];
        int change;
        const int code = quantise(sound[i] - side->level, step_sizes[side->index], &change);
        out[i] = advance(side, code, change);
    }
}

NOINLINE static void encode_v2(const int16_t *sound, uint8_t *out) {
    struct coder sides[2] = {{0, 0}, {0, 0}};
    for (int i = 0; i < SAMPLES; i++) {
        struct coder *side = &sides[i & 1];
        int change;
        const int code = quantise_v2(sound[i] - side->level, step_sizes[side->index], &change);
        out[i] = advance(side, code, change);
    }
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    static int16_t sound[SAMPLES];
    static uint8_t message[SAMPLES];
    step_sizes[0] = 16;
    for (int i = 1; i < STEPS; i++) step_sizes[i] = step_sizes[i - 1] * 11 / 10 + 1;
    for (int i = 0; i < SAMPLES; i++) sound[i] = abs(i % 800 - 400) * 20 + (int)random_below(3000) - 5500;
    uint64_t total = 0;
    const int rounds = 380;
    for (int round = 0; round < rounds; round++) {
        (fixed ? encode_v2 : encode)(sound, message);
        for (int i = round % 97; i < SAMPLES; i += 97) total = total * 3 + message[i];
    }
    print_result(total);
}
