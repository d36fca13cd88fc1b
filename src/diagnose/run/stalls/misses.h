/* What an instruction's cache and TLB misses should cost. No replay is long enough to fill L2 or L3, so the level that
 * they come from follows from the size of the data over the whole run. */
#pragma once

#include "diagnose/run/stalls/loop_model.h"

typedef enum { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM } Level;

extern const char *const level_names[];

typedef enum {
    PATTERN_NONE,       /* it hardly misses */
    PATTERN_IRREGULAR,  /* no prefetcher can foresee it */
    PATTERN_SPARSE,     /* regular, and uses little of each line */
    PATTERN_STREAM,     /* regular and dense */
    PATTERN_CROWDED,    /* misses because its lines fall in few sets */
    PATTERN_PREFETCHED, /* irregular, and fetched ahead by the program as fast as the core can */
    PATTERN_UNCOMBINED, /* non-temporal stores to more lines at once than the core has buffers for */
} Pattern;

typedef struct {
    Pattern pattern;
    Level level;          /* that it spends most of its waiting on */
    double working_bytes; /* of the data that it competes with for the caches */
    double crowded_bytes; /* the cache that would be needed, given the sets that it uses */
    double overlap;       /* how many misses are in flight at once */
    double pages;
    double from_dram, walks; /* shares of its executions */
    /* Of an execution: while lines come and the core works, while it waits for them, for page walks, and for the way
     * to another node. */
    double fill_cycles, wait_cycles, walk_cycles, remote_cycles;
    double huge_saving; /* the part of the walks that huge pages would save */
    double tlb_cycles;  /* and the part that the pattern's own fix would leave */
    double sampled_s;   /* in place of those, where only the samples show that it misses */
} Misses;

static inline double miss_cycles(const Misses *misses) {
    return misses->fill_cycles + misses->wait_cycles + misses->walk_cycles + misses->remote_cycles;
}

/* The site need not have an access. */
Misses misses_of(const Diagnosis *diagnosis, const Loop *loop, const Site *site);

/* Cycles of an iteration that all the loop's misses should cost. */
double loop_miss_cycles(const Diagnosis *diagnosis, const Loop *loop);

/* Adds the demands of the sites with this pattern. */
void demand_misses(const Diagnosis *diagnosis, LoopModel *model, const Rule *rule, Pattern pattern);

/* A Rule's `sampled_s`. A pattern of misses need not be the cost, and a pile-up of samples need not be a stall. */
double held_by_misses(const Diagnosis *diagnosis, const LoopModel *model, const Site *site, double expected_s);

/* The loop's prefetch instruction that fetches this access's lines, or NULL. */
const Site *prefetch_for(const Loop *loop, const Access *access);

/* Whether its steps are so long that it more likely goes down a column than through records. */
bool steps_by_rows(const Access *access);

/* The site that takes one element from each line, and comes back for its neighbour on a later pass; or NULL. */
const Site *column_walk_of(const Diagnosis *diagnosis, const Loop *loop);

/* That site, or one that misses at each such step, if the loop's chain is a floating-point one; or NULL. */
const Site *summed_column_of(const Diagnosis *diagnosis, const Loop *loop);

/* Adds the level's latency to the evidence, if it was measured on this machine. */
void cite_calibrated_latency(const Diagnosis *diagnosis, Level level, Finding *finding);

/* " in the heap", or "". The caller frees it. */
char *data_phrase(const Access *access);

const char *access_noun(const Access *access); /* loads, stores or updates */
