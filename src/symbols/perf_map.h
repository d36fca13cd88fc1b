/* The names that a JIT compiler lists in /tmp/perf-PID.map, as lines of "START SIZE name" with numbers in hex. */
#pragma once

#include "symbols/symbols.h"

typedef struct PerfMap PerfMap;

PerfMap *perf_map_create(pid_t pid);
void perf_map_destroy(PerfMap *map);

/* A second source of names, which the process has mapped. */
void perf_map_add_jitdump(PerfMap *map, const char *path, pid_t pid);

/* Reads whatever has been added since the last call. A later entry replaces what it overlaps. */
bool perf_map_find(PerfMap *map, uint64_t address, Symbol *function);

/* As module_problem. */
const char *perf_map_problem(PerfMap *map);
