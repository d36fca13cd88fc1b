/* From readings, over one or more runs, to counts and metrics. */
#pragma once

#include "count/counters.h"
#include "model/run.h"

/* NAN where unknown. */
typedef struct {
    double elapsed_s, user_s, kernel_s;
} Times;

typedef struct CountSheet CountSheet;

/* The target gives the parts, and must outlive the sheet. */
CountSheet *sheet_create(const Plan *plan, const Target *target);
void sheet_destroy(CountSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountSheet, sheet_destroy)

/* Adds one run. Counts are scaled run by run, and then averaged. */
void sheet_add(CountSheet *sheet, const GArray *readings, Times times);

/* Appends the counts and metrics of all parts together. */
void sheet_total(const CountSheet *sheet, GPtrArray *counts, GPtrArray *metrics);

/* Fills in those, the times, and the breakdown. */
void sheet_report(const CountSheet *sheet, Run *run);
