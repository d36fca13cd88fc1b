/* The metrics that a run's text prints. Where it has been trimmed, they are all that is left of some counts. */
#pragma once

#include "formats/perf_stat/row.h"
#include "model/run.h"

typedef struct PrintedMetrics PrintedMetrics;

PrintedMetrics *printed_create(void);
void printed_destroy(PrintedMetrics *printed);

/* Those of several CPUs or intervals are averaged. */
void printed_add_share(PrintedMetrics *printed, const char *name, double value);
void printed_add_figure(PrintedMetrics *printed, Figure figure);

/* The figure beside a count, which is that count over something else. Both are summed, so the result is exact. */
void printed_add_beside(PrintedMetrics *printed, const Row *row);

bool printed_holds(const PrintedMetrics *printed, const char *name);
bool printed_has_shares(const PrintedMetrics *printed);

/* Adds them to a Run that has its counts and times, and sets its elapsed time where only they give it. With
 * `doubtful_rates`, a rate may be for each second that elapsed and not of CPU time. */
void printed_export(const PrintedMetrics *printed, int64_t intervals, bool doubtful_rates, Run *run);
