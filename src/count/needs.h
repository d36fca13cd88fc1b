/* Which events a metric needs on this machine: those of the first of its formulas that can be counted. */
#pragma once

#include "count/event.h"
#include "metrics/expand.h"

typedef struct {
    Pmus *pmus;
    const Pmu *core;
    const char *privilege;
    Constants constants;
    GPtrArray *events;     /* those that are to be counted */
    GPtrArray *candidates; /* others that were tried, and owns them; NULL to make do with `events` */
    const char *obstacle;  /* why the last metric could not be had, if an event gave a reason */
} Needs;

/* Says whether the metric can be had. If so, appends to `sets` the arrays of Event that should each be counted
 * together: one for the metric and one for each share that it rests on. */
bool needs_of_metric(Needs *needs, const MetricDefinition *metric, GPtrArray *sets);
