/* The kernel's own totals for a program. */
#pragma once

#include "linux/child.h"
#include "linux/tasks.h"

/* NAN where they could not be had. */
typedef struct {
    double window_s, user_s, kernel_s, faults;
    Transfers transfers;
} CpuTimes;

/* The totals so far of a process and its descendants, dead or alive; all but the window. */
CpuTimes cpu_times_read(pid_t pid);

/* Those of a child that has ended. */
CpuTimes cpu_times_of_child(const Child *child);
