/* cause: branch-mispredict. About half of the returns pass the filter, at random, and only those are stored; fixed,
 * every return is stored and the count moves on by zero or one. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { RETURNS = 60000 };

struct echo {
    uint16_t range, bearing;
    uint8_t strength, ring;
};

struct gate {
    unsigned nearest, depth, weakest;
};

static inline uint64_t encode(const struct echo *e) {
    return (uint64_t)e->ring << 32 | (uint64_t)e->bearing << 16 | e->range;
}

NOINLINE static size_t keep_passing(const struct echo *echoes, struct gate gate, uint64_t *kept) {
    size_t count = 0;
    for (const struct echo *e = echoes; e < echoes + RETURNS; e++) {
        if (e->range - gate.nearest >= gate.depth) continue;        /* HERE */
        if (e->strength >= gate.weakest) kept[count++] = encode(e); /* HERE */
    }
    return count;
}

NOINLINE static size_t keep_overwriting(const struct echo *echoes, struct gate gate, uint64_t *kept) {
    size_t count = 0;
    for (const struct echo *e = echoes; e < echoes + RETURNS; e++) {
        kept[count] = encode(e);
        count += (e->range - gate.nearest < gate.depth) & (e->strength >= gate.weakest);
    }
    return count;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    static struct echo echoes[RETURNS];
    static uint64_t kept[RETURNS];
    for (size_t i = 0; i < RETURNS; i++)
        echoes[i] = (struct echo){random_below(10000), i % 3600, random_below(256), i % 16};
    uint64_t result = 0;
    const int rounds = 3300;
    for (int round = 0; round < rounds; round++) {
        const struct gate gate = {random_below(2000), 7500, 60 + random_below(40)};
        const size_t count = (fixed ? keep_overwriting : keep_passing)(echoes, gate, kept);
        result += count + kept[count / 2];
    }
    print_result(result);
}
