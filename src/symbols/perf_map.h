/* The names that a JIT compiler lists in /tmp/perf-PID.map, as lines of "START SIZE name" with numbers in hex. */
#pragma once

#include "symbols/symbols.h"

typedef struct PerfMap PerfMap;

PerfMap *perf_map_create(pid_t pid);
void perf_map_destroy(PerfMap *map);

/* Reads whatever has been added since the last call. A later entry replaces what it overlaps. */
bool perf_map_find(PerfMap *map, uint64_t address, Symbol *function);

/* As module_problem. */
const char *perf_map_problem(PerfMap *map);
