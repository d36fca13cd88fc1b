/* Valgrind's Cachegrind: the options that it needs, and the counts in the files that it writes. */
#pragma once

#include "model/run.h"

typedef struct {
    int64_t bytes, ways, line_bytes;
} SimulatedCache;

/* The nearest that Cachegrind accepts to a cache, which may be NULL or lack figures. */
SimulatedCache cachegrind_nearest(const Cache *cache, int64_t usual_bytes);

typedef struct {
    GPtrArray *counts; /* Count, under perf's names, summed over processes; empty when none left a summary */
    double doubtful;   /* the share of the instructions that may have been counted twice, across a fork */
    bool undecodable;  /* Valgrind met an instruction that it does not know */
} Simulation;

/* The command that runs `words` and leaves its files in `directory`; with no caches it counts only instructions.
 * The caller frees it. */
char **cachegrind_command(char *const *words, const SimulatedCache caches[3], const char *directory);

/* Reads those files and removes the directory. The caller frees `counts`. */
Simulation cachegrind_collect(const char *directory);
