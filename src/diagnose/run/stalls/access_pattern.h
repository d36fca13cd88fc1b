/* How a loop's instructions go through memory. */
#pragma once

#include "diagnose/run/context.h"

typedef enum {
    PATTERN_NONE,       /* it hardly misses */
    PATTERN_IRREGULAR,  /* no prefetcher can foresee it */
    PATTERN_SPARSE,     /* regular, and uses little of each line */
    PATTERN_STREAM,     /* regular and dense */
    PATTERN_CROWDED,    /* misses because its lines fall in few sets */
    PATTERN_PREFETCHED, /* irregular, and fetched ahead by the program as fast as the core can */
    PATTERN_UNCOMBINED, /* non-temporal stores to more lines at once than the core has buffers for */
} Pattern;

/* Of L1, as a share of its executions. */
double miss_rate(const Access *access);

/* The bytes that its addresses span, in the traces or in the samples. */
double span_of(const Access *access);

/* Whether the second, which may be NULL, finds its lines in L1 because the first has just asked for them. */
bool leads(const Access *access, const Access *other);

/* Over the accesses that miss. Those that go over the same data count once; the largest of them stands for all. */
double loop_total(const Loop *loop, double (*size)(const Access *));

/* At how many offsets the loop reads this access's data, as the taps of a filter do. Only one can be aligned. */
int offsets_read_with(const Loop *loop, const Access *access);

/* The cache that would be needed, given the sets that it uses. */
double crowded_bytes_of(const Loop *loop, const Access *access);

bool is_regular(const Access *access);

/* Of an access that misses. */
Pattern pattern_of(const Diagnosis *diagnosis, const Access *access, double crowded_bytes);

/* The loop's prefetch instruction that fetches this access's lines, or NULL. */
const Site *prefetch_for(const Loop *loop, const Access *access);

/* Whether many of the misses that no prefetcher foresees had to wait for the one before. */
bool is_chained(const Access *access);

/* Whether its steps are so long that it more likely goes down a column than through records. */
bool steps_by_rows(const Access *access);

/* The site that takes one element from each line, and comes back for its neighbour on a later pass; or NULL. */
const Site *column_walk_of(const Diagnosis *diagnosis, const Loop *loop);

/* " in the heap", or "". The caller frees it. */
char *data_phrase(const Access *access);

const char *access_noun(const Access *access); /* loads, stores or updates */
