/* The kernel's accounting says how much time there was, and samples say where it went. */
#pragma once

#include "offcpu/wait_attribution.h"
#include "profile/summary.h"

/* The kernel's own totals for the window; NAN where they could not be had. */
typedef struct {
    double window_s, user_s, kernel_s, faults;
    Transfers transfers;
} CpuTimes;

/* The totals so far of a process and its descendants, dead or alive; all but the window. */
CpuTimes cpu_times_read(pid_t pid);

/* Sets the profile's totals, and returns how to scale the samples to them. */
Scales scale_to_cpu_times(const CpuTimes *times, Aggregator *aggregator, const Watch *watch, bool sees_kernel,
                          Profile *profile);
