/* From readings, over one or more runs, to counts and metrics. */
#pragma once

#include "count/counters.h"
#include "model/run.h"

/* NAN where unknown. */
typedef struct {
    double elapsed_s, user_s, kernel_s;
} Times;

typedef struct Ledger Ledger;

/* The target gives the parts, and must outlive the ledger. */
Ledger *ledger_create(const Plan *plan, const Target *target);
void ledger_destroy(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_destroy)

/* Adds one run. Counts are scaled run by run, and then averaged. */
void ledger_add(Ledger *ledger, const GArray *readings, Times times);

/* Appends the counts and metrics of all parts together. */
void ledger_total(const Ledger *ledger, GPtrArray *counts, GPtrArray *metrics);

/* Fills in those, the times, and the breakdown. */
void ledger_report(const Ledger *ledger, Run *run);
