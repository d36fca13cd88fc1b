/* A call chain as perf.data holds it: the kernel's frames and then the user's, each after its PERF_CONTEXT_ marker. */
#pragma once

#include "formats/perf_data/record.h"
#include "runtimes/runtime.h"

enum { CHAIN_MOST_WORDS = 512 };

typedef struct {
    size_t count;
    size_t user; /* where the user's frames start, after their marker */
    uint64_t words[CHAIN_MOST_WORDS];
} CallChain;

/* With no frames of the kernel's. These are as in a StackWalk: each caller's address lies inside its call. */
void chain_of_frames(CallChain *chain, const uint64_t *frames, size_t depth);

/* The kernel's chain, with the user's part made again from the walk of the sample's copy of the stack, or from its
 * record of calls, whichever the attribute asked for. `walk` may be NULL. */
void chain_of_sample(CallChain *chain, const StackWalk *walk, const struct perf_event_attr *attr,
                     const PerfSample *sample);

static inline PerfWords chain_words(const CallChain *chain) {
    return (PerfWords){(const uint8_t *)chain->words, chain->count};
}
