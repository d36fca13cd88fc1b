/* A measurement taken many times. To compare two things, keep a Trials for each and take them in turn, so that a busy
 * sibling thread or a change of clock meets both alike. */
#pragma once

#include "model/calibration.h"

enum { FEWEST_TRIALS = 3 };

/* All NAN when there are no values. */
typedef struct {
    double least, low, median, high, most; /* `low` and `high` are the 10th and 90th percentiles */
} Spread;

/* Skips NANs. */
Spread spread_of(const double *values, size_t count);

/* Does some work, for 50 us or more, and returns how many units (loads, bytes, copies) that was. */
typedef double (*Trial)(void *context);

/* The cost of one unit. Disturbance only adds to it, so `least` is the best. */
typedef struct {
    Spread ns;
    Spread cycles;      /* of the core; each trial is converted with the clock read just before and after it */
    double best_cycles; /* of the fastest trial; cycles.least may come from a disturbed reading of the clock */
    int trials;
} Timing;

typedef struct Trials Trials;

Trials *trials_create(void);
void trials_destroy(Trials *trials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trials, trials_destroy)

/* Times one trial in the calling thread, which should be pinned, and returns its ns for a unit. Reading the clock adds
 * 200 us, and touches no data. */
double trials_take(Trials *trials, Trial trial, void *context);

/* Adds a trial that was timed elsewhere. `clock_hz` may be NAN. */
void trials_add(Trials *trials, double ns, double clock_hz);

Timing trials_timing(const Trials *trials);

/* As the Run keeps them. The best cost is the least, and the best rate the most. */
Measured measured_cost(Spread spread, Source source);
Measured measured_rate(const GArray *rates, Source source);
Measured timing_cycles(const Timing *timing);
