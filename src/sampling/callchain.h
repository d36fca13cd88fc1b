/* A call chain as perf.data holds it: the kernel's frames and then the user's, each after its PERF_CONTEXT_ marker. */
#pragma once

#include "formats/perf_data/record.h"
#include "symbols/symbols.h"

enum { CHAIN_MOST_WORDS = 512 };

typedef struct {
    size_t count;
    size_t user; /* where the user's frames start, after their marker */
    uint64_t words[CHAIN_MOST_WORDS];
} CallChain;

/* With no frames of the kernel's. */
void chain_of_stack(CallChain *chain, Space *space, const Registers *registers, const uint8_t *stack,
                    size_t stack_bytes);

/* The kernel's chain, with the user's part made again from the sample's copy of the stack or its record of calls,
 * whichever the attribute asked for. `space` is NULL for a process that is not known. */
void chain_of_sample(CallChain *chain, Space *space, const struct perf_event_attr *attr, const PerfSample *sample);

static inline PerfWords chain_words(const CallChain *chain) {
    return (PerfWords){(const uint8_t *)chain->words, chain->count};
}
