/* Finds the levels of the memory system in a curve of latency against size. */
#pragma once

#include "bench/trials.h"
#include "model/machine.h"

typedef struct {
    int64_t bytes;
    Timing timing;
} CurvePoint;

/* Adds a MemoryLevel for each plateau. Sizes rise. With `ends_in_dram`, the last level is that. */
void levels_find(const CurvePoint *points, int count, bool ends_in_dram, const Machine *machine, GPtrArray *levels);

/* Sentences on the caches that hold much less or more than the machine advertises, or were not seen; NULL when all
 * agree. The caller frees them. */
char *levels_discrepancies(const GPtrArray *levels, const Machine *machine);
