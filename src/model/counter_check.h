/* What `check --counters` found: counts of loops whose work is known. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

typedef enum { TRUST_MISSING, TRUST_RIGHT, TRUST_WRONG } Trust;

/* One event or top-down share, on one loop. */
typedef struct {
    char *name;
    char *event;     /* that was counted for it; NULL for a share */
    char *core_type; /* on a hybrid CPU, the PMU; otherwise NULL */
    char *loop;
    double value;       /* for each step of the loop, or a share; NAN when there is none */
    double least, most; /* that a working counter gives */
    Trust trust;
    char *reason; /* why there is no value */
} CounterReading;

/* What cpuwhy works out where there are no counters, beside what they gave. */
typedef struct {
    char *metric, *loop;
    double counted, estimated; /* the second is NAN when the main job gave none */
    Source source;             /* of the estimate */
} EstimateCheck;

typedef struct CounterCheck {
    char *obstacle;       /* why no counter could be tried, or NULL */
    GPtrArray *readings;  /* CounterReading */
    GPtrArray *estimates; /* EstimateCheck */
} CounterCheck;

extern const Schema counter_reading_schema, estimate_check_schema, counter_check_schema;

/* How many readings have that verdict. */
guint counter_check_count(const CounterCheck *check, Trust trust);
