/* What an instruction's cache and TLB misses should cost, and how much of the time sampled after it that can explain. A
 * pile-up of samples is not a stall, and a pattern of misses need not be the cost: a claim needs both. */
#pragma once

#include "diagnose/run/context.h"

#define SATURATED 2.0 /* times the cycles that full miss buffers allow, since latency rises under load */

typedef enum { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM } Level;

extern const char *const level_names[];

typedef enum {
    PATTERN_NONE,       /* it hardly misses */
    PATTERN_IRREGULAR,  /* no prefetcher can foresee it */
    PATTERN_SPARSE,     /* regular, and uses little of each line */
    PATTERN_STREAM,     /* regular and dense */
    PATTERN_CROWDED,    /* misses because its lines fall in few sets */
    PATTERN_PREFETCHED, /* irregular, and fetched ahead by the program as fast as the core can */
} Pattern;

typedef struct {
    Pattern pattern;
    bool from_samples;    /* alone, with no help from replays */
    Level level;          /* that it spends most of its waiting on */
    double working_bytes; /* of the data that it competes with for the caches */
    double crowded_bytes; /* the cache that would be needed, given the sets that it uses */
    double overlap;       /* how many misses are in flight at once */
    double cycles;        /* of an execution, for the data */
    double from_dram;     /* share of its executions */
    double walk_cycles;   /* and for page walks */
    double walks;         /* share of its executions */
    double pages;
    double seconds, walk_s, remote_s; /* of the samples: for local data, for walks, and for the way to another node */
} Misses;

/* The site need not have an access. */
Misses misses_of(const Diagnosis *diagnosis, const Loop *loop, const Site *site);

/* Cycles of an iteration that all the loop's misses should cost. */
double loop_miss_cycles(const Diagnosis *diagnosis, const Loop *loop);

/* And how much of its sampled time they explain. */
double loop_miss_seconds(const Diagnosis *diagnosis, const Loop *loop);

/* Claims the time of the sites with this pattern. */
void claim_pattern(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, Pattern pattern);

/* The loop's prefetch instruction that fetches this access's lines, or NULL. */
const Site *prefetch_for(const Loop *loop, const Access *access);

/* The site that takes one element from each line, and comes back for its neighbour on a later pass; or NULL. */
const Site *column_walk_of(const Diagnosis *diagnosis, const Loop *loop);

/* Adds the level's latency to the evidence, if it was measured on this machine. */
void cite_calibrated_latency(const Diagnosis *diagnosis, Level level, Finding *finding);

/* " in the heap", or "". The caller frees it. */
char *data_phrase(const Access *access);

const char *access_noun(const Access *access); /* loads, stores or updates */
