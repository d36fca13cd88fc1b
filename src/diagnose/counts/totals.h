/* A Run's times and counts as plain numbers, and what each kind of miss costs. */
#pragma once

#include "metrics/metrics.h"

#define USUAL_HZ 3e9 /* to price misses when the clock is not known */

#define FASTEST_HZ 6.5e9 /* no CPU that is sold runs faster */
#define SLOWEST_HZ 0.4e9 /* nor any slower while it is busy */

/* Where an event's cost shows. */
typedef enum { PAID_IN_IPC, PAID_IN_KERNEL, PAID_WAITING, PAID_BY_CLOCK, PAID_AS_WORK } Paid;

/* An event that costs time. The range is wide because a core overlaps misses with one another and with other work. */
typedef struct {
    CountMeaning meaning;
    const char *noun;
    const char *cause;
    double least, usual, most; /* cycles for each */
    Paid paid;
    const char *rival; /* a cause that gives the same counts, or NULL */
} Penalty;

typedef enum {
    PENALTY_BRANCH,
    PENALTY_LLC,
    PENALTY_CACHE,
    PENALTY_L2,
    PENALTY_L1D,
    PENALTY_DTLB,
    PENALTY_L1I,
    PENALTY_ITLB,
    PENALTY_PAGE_FAULT, /* from here on they are paid in the kernel */
    PENALTY_SWITCH,
    PENALTY_KINDS,
} PenaltyKind;

extern const Penalty penalties[PENALTY_KINDS];

/* NAN where the Run does not say. Pasted text may say it only through a printed metric. */
typedef struct {
    const Run *run;
    double elapsed_s, variation;
    double cpu_s, user_s, kernel_s;
    double cycles, instructions;
    double ipc;
    double scale; /* that totals_scale has applied */
    double events[PENALTY_KINDS];
    bool user_only;   /* the counts leave out the kernel */
    bool system_wide; /* they are of CPUs, whatever ran on them */
} Totals;

Totals totals_of(const Run *run);

/* As count_meaning, but NULL for a count that cannot be priced as that. */
const Count *totals_count(const Run *run, CountMeaning meaning);

/* The CPU time that the cycles were counted in. */
double totals_counted_s(const Totals *totals);

/* The clock while running, or USUAL_HZ where that is unknown or impossible. */
double totals_hz(const Totals *totals);

/* The same Run as if it had done `factor` times the work. */
void totals_scale(Totals *totals, double factor);

/* A metric's value, or NAN. */
double totals_metric(const Totals *totals, const char *name);

/* The share of slots or cycles in which the back end held the core up, or NAN. */
double totals_backend_share(const Totals *totals);

/* Whether several threads were running at once. */
bool totals_parallel(const Totals *totals);
