/* The main job's counters: cycles, instructions, and branch and cache misses, where the machine has them. */
#pragma once

#include "count/trial.h"
#include "model/run.h"

#include <sys/types.h>

typedef struct BasicCounters BasicCounters;

/* Probes once. Unless they work, `reason` is set to a static phrase such as "this VM exposes no hardware counters",
 * which names the setting to change where there is one. */
CounterAccess counters_probe(const char **reason);

/* Counts these threads and all that they start, from their next exec or else from basic_counters_start. NULL unless
 * counters work. */
BasicCounters *basic_counters_open(const pid_t *threads, size_t count, bool from_exec);
void basic_counters_start(BasicCounters *counters);

/* Adds the counts to the Run with their metrics (IPC, MPKI), and frees the counters, which may be NULL. */
void basic_counters_finish(BasicCounters *counters, Run *run);
