/* Whatever may differ between the settings of two Runs: the hardware, its tuning, the software and the environment. */
#pragma once

#include "model/run.h"

typedef struct {
    char *name, *value;
    const char *otherwise; /* the value for a Run that lacks it; NULL when that means that it is not known */
    unsigned aspects;      /* of a gap, that it can act through; 0 when it is not known how it would */
    bool idle;             /* it bears on how idle CPUs wait */
    double seconds;        /* of a library: the time sampled in it; otherwise NAN */
} Fact;

/* An array of Fact, in a fixed order. */
GPtrArray *facts_of(const Run *run);

Fact *fact_find(const GPtrArray *facts, const char *name);
