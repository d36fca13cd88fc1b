/* What an instruction's cache and TLB misses should cost. No replay is long enough to fill L2 or L3, so the level that
 * they come from follows from the size of the data over the whole run. */
#pragma once

#include "diagnose/run/stalls/access_pattern.h"
#include "diagnose/run/stalls/levels.h"
#include "diagnose/run/stalls/loop_model.h"

typedef struct {
    Pattern pattern;
    Level level;          /* that it spends most of its waiting on */
    double working_bytes; /* of the data that it competes with for the caches */
    double crowded_bytes;
    double overlap; /* how many misses are in flight at once */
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

/* The most time that the samples after a site allow for so many of its misses' cycles. A pattern of misses need not be
 * the cost, and a pile-up of samples need not be a stall. */
double held_by_misses(const LoopModel *model, const Site *site, const Misses *misses, double cycles);

/* A Rule's `sampled_s`, for the demands that demand_misses makes. */
double held_by_pattern(const Diagnosis *diagnosis, const LoopModel *model, const Site *site, double expected_s);

/* The site that goes down a column, whether it misses or not, if the loop's chain is a floating-point one; or NULL. */
const Site *summed_column_of(const Diagnosis *diagnosis, const Loop *loop);
