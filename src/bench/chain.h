/* A ring of pointers in an order that no prefetcher can foresee. Each load's address comes from the load before, so the
 * time for one is the latency. */
#pragma once

#include "bench/trials.h"

enum {
    DEFAULT_WINDOW = 4096,
    CHAIN_CURSORS = 61, /* a prime, so that no two of them are at the same place in different passes */
};

typedef struct {
    size_t bytes;
    size_t stride; /* from one link to the next in memory; a multiple of 8 */
    size_t window; /* how many links are shuffled together; a small window stays within the TLB's reach */
} ChainShape;

typedef struct {
    size_t links;
    void *cursors[CHAIN_CURSORS]; /* evenly spaced around the ring; a single chase uses the first */
    int next_cursor;
} Chain;

/* Writes the ring into memory. It passes through every link once. */
Chain chain_build(char *memory, ChainShape shape);

/* Follows at least this many links, and returns how many. */
double chain_follow(Chain *chain, double links);

/* The same with several cursors side by side, whose loads can overlap. */
double chain_follow_several(Chain *chain, int cursors, double links);

/* Follows it until the caches have settled, or for `seconds` at most. */
void chain_warm(Chain *chain, double seconds);

/* Adds trials of a load's latency, for `seconds` or until `links` have been followed; at least one. Returns how many
 * links that was. */
double chain_time(Chain *chain, Trials *trials, double seconds, double links);

/* Fills `offsets` with the first `count` multiples of `step`, in random order. */
void shuffle_offsets(int64_t *offsets, size_t count, int64_t step, uint64_t *seed);
