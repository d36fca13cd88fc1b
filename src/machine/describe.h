/* Gathers the description of the machine below the sysroot. What cannot be read stays unknown. */
#pragma once

#include "model/machine.h"

#include <sys/types.h>

typedef enum {
    DETAIL_BRIEF, /* for a Run: a few CPUs' settings, no PMUs, no sensors and no timing */
    DETAIL_FULL,
} Detail;

/* `process` says whose affinity and cgroup count; 0 is this one. `cpuid` is a dump to use in place of the machine's
 * own answers, or NULL. */
Machine *machine_describe(pid_t process, Detail detail, const GPtrArray *cpuid);

/* From a CPUID dump and nothing else. */
Machine *machine_describe_dump(const GPtrArray *cpuid);
