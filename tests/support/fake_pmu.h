/* A machine with counters, for tests: a sysroot that describes it, and a kernel behind perf_kernel that schedules
 * groups on a limited number of counters as the real one does. */
#pragma once

#include "linux/perf.h"

enum { FAKE_ATOM_TYPE = 10, FAKE_IMC_TYPE = 20, FAKE_SLOTS = 0x400 };
#define FAKE_IBS_TYPE 11

typedef struct {
    int counters;   /* on each core type */
    int taken;      /* of those, by the NMI watchdog: opening a group does not notice, but it never runs */
    int refusal;    /* the errno for every core event, or 0 */
    bool user_only; /* the kernel may not be counted */
    bool dead;      /* every counter reads 0 */
    bool dead_cycles;
    unsigned most_precise; /* 1 at the start */
    bool precise_by_ibs;   /* which can leave out neither the kernel nor guests */
    bool keeps_branches, cannot_sample;
    double atom_share;                                  /* of the program's time, on a hybrid CPU */
    double (*rate)(const struct perf_event_attr *attr); /* events a nanosecond; NAN for one that the CPU lacks */
    int open_events;                                    /* kept by the kernel */
    struct perf_event_attr last_opened;
} FakePmu;

extern FakePmu fake_pmu;

/* Starts afresh with an x86 CPU that has 4 counters, named as in GenuineIntel-6-55-7. By default cycles come at 2 a
 * nanosecond, instructions at 3, and other events at 0.003. */
void fake_pmu_start(const char *cpu, bool hybrid);
void fake_pmu_stop(void);

/* Writes a file of the sysroot. A relative path is below the PMUs' directory. */
void fake_pmu_write(const char *path, const char *text);

/* Gives a core PMU the slots event and the shares that it leads. */
void fake_pmu_add_slots(const char *pmu);

/* Lets the program exec, and run for this long. */
void fake_pmu_run(double seconds);
