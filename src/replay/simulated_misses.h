/* Misses for each 1,000 instructions, from the traces of verified windows. */
#pragma once

#include "model/run.h"
#include "sim/trace.h"

enum { SIMULATED_BRANCH_MISSES, SIMULATED_L1_MISSES, SIMULATED_KINDS };

/* A trace's weight is its window's rate of instructions, since windows are spread evenly over time. */
typedef struct {
    int traces;
    double weight, rates[SIMULATED_KINDS], squared_rates[SIMULATED_KINDS];
} MissTally;

/* After the passes over branches and caches. */
void miss_tally_add(MissTally *tally, const Trace *trace, double instructions_per_s);

/* Adds the metrics, if the run's instructions were estimated and there are traces enough. */
void miss_tally_report(const MissTally *tally, Run *run);
