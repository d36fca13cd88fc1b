/* The kernel's accounting says how much time there was, and samples say where it went. */
#pragma once

#include "process/cpu_times.h"
#include "profile/summary.h"

/* What the means of sampling could see. */
typedef struct {
    bool sees_kernel;
    bool sees_brief; /* the time of each brief process was measured; or else they share what is left over */
    bool left_alone; /* some threads were not sampled */
    int cpus;        /* that the program could use */
} Coverage;

/* Sets the profile's totals, and returns how to scale the samples to them. Its counts of threads and its serial and
 * parallel times must be set. */
Scales scale_to_cpu_times(const CpuTimes *times, Aggregator *aggregator, Coverage coverage, Profile *profile);
