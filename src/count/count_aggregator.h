/* From readings, over one or more runs, to counts and metrics. */
#pragma once

#include "count/counters.h"
#include "model/run.h"

#include <sys/resource.h>

/* NAN where unknown. */
typedef struct {
    double elapsed_s, user_s, kernel_s;
    const struct rusage *usage; /* of just what was counted, to stand in for refused events; or NULL */
} Times;

typedef struct CountAggregator CountAggregator;

/* The target gives the parts, and must outlive the sheet. */
CountAggregator *count_aggregator_create(const Plan *plan, const Target *target);
void count_aggregator_destroy(CountAggregator *aggregator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountAggregator, count_aggregator_destroy)

/* Adds one run. Counts are scaled run by run, and then averaged. */
void count_aggregator_add(CountAggregator *aggregator, const GArray *readings, Times times);

/* Appends the counts and metrics of all parts together. */
void count_aggregator_total(const CountAggregator *aggregator, GPtrArray *counts, GPtrArray *metrics);

/* Whether the event was refused, and its count comes from the kernel's accounts instead. */
bool count_aggregator_stands_in(const CountAggregator *aggregator, const Event *event);

/* Fills in those, the times, and the breakdown. */
void count_aggregator_report(const CountAggregator *aggregator, Run *run);
