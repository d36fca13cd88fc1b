#include "bench/chain.h"

#include "arch/kernels.h"
#include "arch/probes.h"
#include "linux/clock.h"

/* Prefetchers fetch the neighbours of a line that missed. So the ring goes through the memory several times, taking one
 * link in each block of this size, and a neighbour is long evicted when its turn comes. */
enum { NEIGHBOURHOOD_BYTES = 256 };

enum {
    SETTLING_LAPS = 3,
    STRETCH_LINKS = 8192, /* 10 us in L1, of which reading the clock is under 1% */
};

#define TRIAL_S 300e-6

typedef struct {
    Chain chain;
    void **last;
    size_t linked;
    int cursors;
} Builder;

static void append(Builder *builder, void **link) {
    while (builder->cursors < CHAIN_CURSORS &&
           builder->cursors * builder->chain.links / CHAIN_CURSORS == builder->linked)
        builder->chain.cursors[builder->cursors++] = link;
    if (builder->last) *builder->last = link;
    builder->last = link;
    builder->linked++;
}

/* A linear congruence, scaled by its high bits: GRand would take longer than the rest of the building. */
static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((unsigned __int128)*state * limit >> 64);
}

void shuffle_offsets(int64_t *offsets, size_t count, int64_t step, uint64_t *seed) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below(seed, i + 1);
        offsets[i] = other < i ? offsets[other] : 0;
        offsets[other] = (int64_t)i * step;
    }
}

Chain chain_build(char *memory, ChainShape shape) {
    const size_t links = shape.bytes / shape.stride, window = MIN(shape.window, links);
    const size_t passes = MAX(NEIGHBOURHOOD_BYTES / shape.stride, 1);
    Builder builder = {.chain.links = links};
    g_autofree int64_t *offsets = g_new(int64_t, window);
    uint64_t seed = links;
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t first = pass; first < links; first += window * passes) {
            const size_t count = MIN(window, (links - first + passes - 1) / passes);
            shuffle_offsets(offsets, count, (int64_t)(passes * shape.stride), &seed);
            for (size_t i = 0; i < count; i++) append(&builder, (void **)(memory + first * shape.stride + offsets[i]));
        }
    g_assert(builder.last);
    *builder.last = builder.chain.cursors[0];
    return builder.chain;
}

double chain_follow(Chain *chain, double links) {
    const int64_t rounds = (int64_t)fmax(ceil(links / CHASE_UNROLL), 1);
    chain->cursors[0] = kernel_chase(chain->cursors[0], rounds);
    return (double)rounds * CHASE_UNROLL;
}

/* The cursors take turns, so that none catches up with the lines that another has just brought in. */
double chain_follow_several(Chain *chain, int cursors, double links) {
    void *at[CHAIN_CURSORS];
    const int64_t steps = (int64_t)ceil(links / cursors);
    for (int i = 0; i < cursors; i++) at[i] = chain->cursors[(chain->next_cursor + i) % CHAIN_CURSORS];
    for (int64_t step = 0; step < steps; step++)
#pragma GCC unroll 4
        for (int i = 0; i < cursors; i++) at[i] = *(void *volatile *)at[i];
    for (int i = 0; i < cursors; i++) chain->cursors[(chain->next_cursor + i) % CHAIN_CURSORS] = at[i];
    chain->next_cursor = (chain->next_cursor + cursors) % CHAIN_CURSORS;
    return (double)steps * cursors;
}

void chain_warm(Chain *chain, double seconds) {
    const double end_s = now_s() + seconds;
    for (double followed = 0; followed < SETTLING_LAPS * (double)chain->links && now_s() < end_s;)
        followed += chain_follow(chain, STRETCH_LINKS);
}

/* A sibling thread disturbs the near caches in bursts, so a trial is the fastest of the stretches that fit in it. */
static double take_trial(Chain *chain, Trials *trials) {
    const double clock_hz = probe_clock_hz(), start_s = now_s();
    double fastest_s = INFINITY, followed = 0;
    for (double last_s = start_s; last_s < start_s + TRIAL_S;) {
        followed += chain_follow(chain, STRETCH_LINKS);
        const double end_s = now_s();
        if (end_s > last_s) fastest_s = fmin(fastest_s, end_s - last_s);
        last_s = end_s;
    }
    trials_add(trials, fastest_s * 1e9 / STRETCH_LINKS, fmax(clock_hz, probe_clock_hz()));
    return followed;
}

double chain_time(Chain *chain, Trials *trials, double seconds, double links) {
    const double end_s = now_s() + seconds;
    double followed = take_trial(chain, trials);
    while (followed < links && now_s() < end_s) followed += take_trial(chain, trials);
    return followed;
}
