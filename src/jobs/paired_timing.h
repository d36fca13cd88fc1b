/* Times commands in turns, until their ratios are known well enough or the time is up. */
#pragma once

#include "base/statistics.h"
#include "jobs/timed_run.h"

#define TIMING_BUDGET_S 10

typedef struct {
    double budget_s;
    const GRegex *metric; /* as in a Gauge, with the next two */
    /* Called between runs, and with a share of 1 at the end. May be NULL. */
    void (*progress)(double share, int64_t rounds);
    const char *measure;
    bool ignore_failure;
    int warmups;               /* 0 for the usual one; below 0 for none */
    int least_runs, most_runs; /* 0 for no bound but the usual */
    bool patient;              /* a gate that is undecided when the time is up gets more */
} TimingRules;

typedef struct {
    Variant variant;
    Side *side;            /* gets the values and their summary */
    const Side *reference; /* among those timed with it; with none, its own value is what must be known */
} Contender;

/* The comparison comes with `higher_is_better` and `limit`, and gets `measure` and `source`; warnings go in `result`.
 * A command that fails ends the timing. */
bool time_in_turns(const Contender *contenders, guint count, const TimingRules *rules, Run *result, GError **error);

/* A side's cost over its reference's, from their values. */
Estimate timing_estimate(const Comparison *comparison, const Side *reference, const Side *side);

/* Sets the comparison's ratio, and `slower`, from its two sides. */
void timing_conclude(Run *result);

/* All of those, for the two sides of the comparison, which come with their names. */
bool time_in_pairs(const Variant sides[2], const TimingRules *rules, Run *result, GError **error);
