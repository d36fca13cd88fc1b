/* Times two commands in turns, until their ratio is known well enough or the time is up. */
#pragma once

#include "machine/cpus.h"
#include "model/run.h"

#define TIMING_BUDGET_S 10

typedef struct {
    char *const *words;
    const char *variable, *value; /* set in its environment, or NULL */
    const Cpus *cpus;             /* to keep it on, or NULL */
} Variant;

typedef struct {
    double budget_s;
    const GRegex *metric; /* finds the figure to compare in a command's output; NULL to compare elapsed time */
    /* Called between runs, and with a share of 1 at the end. May be NULL. */
    void (*progress)(double share, int64_t pairs);
} TimingRules;

/* The medians of one side's timed runs. */
typedef struct {
    double elapsed_s, user_s, kernel_s;
} MedianTimes;

/* Fills in `slower`, the warnings, and the comparison's sides and ratio; the comparison comes with the sides' names and
 * `higher_is_better`. The commands read nothing and their output is not shown. One that fails ends the timing, and the
 * end of what it printed is in the error. */
bool time_in_pairs(const Variant sides[2], const TimingRules *rules, Run *result, MedianTimes timings[2],
                   GError **error);
