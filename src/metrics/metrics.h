/* Metrics from counts. Pure: it works the same on counts taken here and on counts pasted from perf.
 *
 * Counts may have any of perf's spellings. A ratio takes its inputs from one core type and one privilege level. Where a
 * Run has several core types, each has its own metrics, named as in cpu_core/ipc/; where it has several privilege
 * levels, all but the widest are marked, as in ipc:k. data/metrics/ lists the metrics. */
#pragma once

#include "metrics/expand.h"
#include "model/run.h"

/* Adds each metric that the Run's counts and times allow and that it does not have yet. One whose inputs are impossible
 * is added with no value and the reason. */
void metrics_fill(Run *run);

/* A built-in metric's title, formula, meaning and normal range, by any of the names above; or NULL. */
const MetricDefinition *metric_definition(const char *name);

/* The metric, if it has a value; of several core types, that of the one which ran the longest. Otherwise NULL. */
const Metric *metric_principal(const GPtrArray *metrics, const char *name);

typedef enum {
    MEANS_CYCLES,
    MEANS_REFERENCE_CYCLES,
    MEANS_INSTRUCTIONS,
    MEANS_BRANCHES,
    MEANS_BRANCH_MISSES,
    MEANS_LOADS,
    MEANS_STORES,
    MEANS_L1D_MISSES,
    MEANS_L1I_MISSES,
    MEANS_L2_MISSES,
    MEANS_LLC_MISSES,
    MEANS_CACHE_MISSES, /* perf's generic event: the last level on Intel, L2 on AMD, L1d on Arm */
    MEANS_DTLB_MISSES,
    MEANS_ITLB_MISSES,
    MEANS_TASK_CLOCK,
    MEANS_PAGE_FAULTS,
    MEANS_MAJOR_FAULTS,
    MEANS_CONTEXT_SWITCHES,
    MEANS_MIGRATIONS,
} CountMeaning;

/* The count with this meaning, if it has a value; from the core type that ran the longest, at the widest privilege
 * level that has it. Otherwise NULL. */
const Count *count_meaning(const GPtrArray *counts, CountMeaning meaning);

/* The general form, for counts taken on this machine. */
typedef struct {
    const GPtrArray *catalogs; /* one for each core type; NULL for an unknown CPU */
    const GPtrArray *wanted;   /* names of metrics to add even when they lack an input or come from a table; or NULL */
    Constants constants;       /* but for the CPU times, which come from task-clock or else from the two below */
    double user_s, kernel_s;   /* NAN where unknown */
    bool system_wide;          /* the clocks tick while CPUs idle, so they are no measure of CPU time */
} MetricContext;

/* An event may be among the counts once for each group that it was in. */
void metrics_compute(const MetricContext *context, const GPtrArray *counts, GPtrArray *metrics);
