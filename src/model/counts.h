/* Event counts, and the metrics worked out from them. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

typedef enum {
    COUNT_OK,
    COUNT_NOT_SUPPORTED, /* this machine has no such event */
    COUNT_NOT_PERMITTED,
    COUNT_NOT_COUNTED, /* it exists, and never got a counter */
} CountStatus;

typedef struct {
    char *name;   /* as given or printed; a repeated name ends in #2, #3 ... */
    double value; /* clocks are in ms; NAN when it could not be had */
    Source source;
    char *reason; /* why there is no value */
    CountStatus status;
    char *unit;       /* NULL for a plain number of events */
    double coverage;  /* the share of the time for which it had a counter */
    double running_s; /* that time, summed over threads or CPUs */
    double variation; /* over repeats: the standard error of the mean, as a share of it */
    int64_t group;    /* counts with the same number were counted over exactly the same time; or UNKNOWN */
} Count;

typedef enum { STANDING_NORMAL, STANDING_LOW, STANDING_HIGH } Standing;

typedef struct {
    char *name;
    double value;
    Source source;
    char *reason;      /* why there is no value */
    double coverage;   /* the share of the run that the value stands for; NAN when that is all of it */
    char *unit;        /* "share" is a fraction of 1; NULL for a plain number */
    Standing standing; /* against its normal range */
    int64_t level;     /* in the top-down tree, from 1; or UNKNOWN */
    double variation;  /* of one that was simulated: its standard error as a share; else NAN */
} Metric;

/* One CPU, core, socket, thread or cgroup of a breakdown. */
typedef struct {
    char *name;   /* as perf labels it; NULL when only cgroups are told apart */
    char *cgroup; /* or NULL */
    int64_t cpus;
    GPtrArray *counts, *metrics;
} CountedPart;

/* The stretches of a run that behave alike, taken together. */
typedef struct {
    char *name; /* one letter */
    double seconds;
    int64_t stretches;
    GPtrArray *counts, *metrics;
} CountedPhase;

typedef struct {
    char *metric;
    GArray *ends_s, *values; /* of each step */
    char *phases;            /* a letter for each step, or '.' where it has no value; NULL when there is one phase */
} CountedTimeline;

/* What the program marked with libcpuwhy, summed over its threads. The figures include the regions inside it. */
typedef struct {
    char *name;
    double calls, threads, seconds; /* of the calls that ended */
    double unfinished;              /* calls that did not */
    bool read_in_user_space;        /* the counters were, with no system call */
    GPtrArray *counts, *metrics;    /* empty without counters */
    GPtrArray *regions;             /* Region, in the order of their first calls */
} Region;

/* An event or metric that can be asked for. */
typedef struct {
    char *name;
    char *kind;       /* "metric", or where the event comes from */
    char *definition; /* a formula or an encoding */
    char *meaning;
    char *normal, *sets; /* of a metric */
    bool works;
    char *reason; /* why not */
} Countable;

/* How the counting went, and its breakdowns. */
typedef struct {
    int64_t repeats;
    int64_t passes;           /* runs of the command in each repeat */
    char *target;             /* what was counted, where that is not the command */
    bool whole_cpus;          /* it is all that ran on some CPUs, the idle loop too */
    char *label;              /* what pasted text calls the run, where it holds several; or NULL */
    GPtrArray *asked;         /* the names of the metrics that were asked for and could be counted */
    double elapsed_variation; /* as a Count's */
    GArray *runs_s;           /* the elapsed time of each run, where there were repeats */
    char *breakdown;          /* what the parts are: "cpu", "core", "socket" or "thread"; or NULL */
    GPtrArray *parts;         /* CountedPart */
    GPtrArray *phases;        /* CountedPhase */
    CountedTimeline *timeline;
    GPtrArray *countables; /* Countable, from `list` */
    GPtrArray *regions;    /* Region: the outermost */
    int64_t region_calls_lost, region_stray_ends;
} Counting;

extern const Schema count_schema, metric_schema, counted_part_schema, counted_phase_schema, counted_timeline_schema,
    region_schema, countable_schema, counting_schema;
extern const char *const count_status_names[], *const standing_names[];

/* NULL when there is none of that name. */
Count *count_find(const GPtrArray *counts, const char *name);
Metric *metric_find(const GPtrArray *metrics, const char *name);

Metric *metric_add(GPtrArray *metrics, const char *name, double value, Source source);

bool metric_is_share(const Metric *metric);
