/* Event counts, and the metrics worked out from them. */
#pragma once

#include "model/schema.h"
#include "model/source.h"

typedef struct {
    char *name;   /* as given or printed */
    double value; /* clocks are in ms; NAN when it could not be had */
    Source source;
    char *reason; /* why there is no value */
} Count;

typedef struct {
    char *name;
    double value;
    Source source;
    char *reason;    /* why there is no value */
    double coverage; /* the share of the run that the value stands for; NAN when that is all of it */
} Metric;

/* How the counting went, and its breakdowns. */
typedef struct {
    int64_t repeats;
} Counting;

extern const Schema count_schema, metric_schema, counting_schema;

/* NULL when there is none of that name. */
Count *count_find(const GPtrArray *counts, const char *name);
Metric *metric_find(const GPtrArray *metrics, const char *name);

Metric *metric_add(GPtrArray *metrics, const char *name, double value, Source source);
