/* A short calibration of one core, from the loops of `lab` and `mem`. */
#pragma once

#include "linux/cpu_set.h"
#include "model/costs.h"

/* Replaces the table's costs by those of a core of this kind, which may be NULL. What cannot be measured stays. */
void costs_measure(Costs *costs, const Machine *machine, const char *kind);

/* Its parts. The second is for a pinned thread. */
void measure_execution(Costs *costs, const Machine *machine, const Cpus *cpus);
void measure_memory(Costs *costs, const Machine *machine);
