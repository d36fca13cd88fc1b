#include "sampling/callchain.h"

#include "symbols/source_code.h"

static void append(CallChain *chain, uint64_t word) {
    if (chain->count < CHAIN_MOST_WORDS) chain->words[chain->count++] = word;
}

static void begin_user_frames(CallChain *chain) {
    append(chain, PERF_CONTEXT_USER);
    chain->user = chain->count;
}

/* A chain has return addresses. */
static void add_frames(CallChain *chain, const uint64_t *frames, size_t depth) {
    for (size_t i = 0; i < depth; i++) append(chain, frames[i] + (i && !address_is_source(frames[i])));
}

void chain_of_frames(CallChain *chain, const uint64_t *frames, size_t depth) {
    chain->count = chain->user = 0;
    if (depth) begin_user_frames(chain);
    add_frames(chain, frames, depth);
}

/* Where the copy of the stack ran out, the walk of frame pointers may go on, if it passed the same frame. In a
 * recursion that is the frame at which it has seen the address as often. */
static void extend(CallChain *chain, Space *space, PerfWords walked, size_t at) {
    const uint64_t last = chain->words[chain->count - 1];
    size_t repeats = 0;
    for (size_t i = chain->user; i < chain->count; i++) repeats += chain->words[i] == last;
    while (repeats && at < walked.count) repeats -= perf_word(walked, at++) == last;
    for (; at < walked.count && space_code(space, perf_word(walked, at)).module; at++)
        append(chain, perf_word(walked, at));
}

/* The LBR has the address of each call, and a chain is to have one just past the call's start. */
static void add_recorded_calls(CallChain *chain, const PerfSample *sample) {
    for (size_t i = 0; i < sample->branch_count; i++) append(chain, perf_sample_branch(sample, i).from + 1);
}

void chain_of_sample(CallChain *chain, const StackWalk *walk, const struct perf_event_attr *attr,
                     const PerfSample *sample) {
    const PerfWords walked = sample->chain;
    size_t at = 0;
    chain->count = 0;
    for (; at < walked.count && perf_word(walked, at) != PERF_CONTEXT_USER; at++) append(chain, perf_word(walked, at));
    chain->user = chain->count;
    if (++at >= walked.count) return;
    begin_user_frames(chain);
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) {
        append(chain, perf_word(walked, at));
        add_recorded_calls(chain, sample);
    } else if (walk) {
        add_frames(chain, walk->frames, walk->depth);
        if (!walk->whole) extend(chain, walk->unwinder.space, walked, at);
    } else {
        while (at < walked.count) append(chain, perf_word(walked, at++));
    }
}
