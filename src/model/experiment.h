/* What `lab` measured: one piece of work under several conditions. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

/* A value and its spread, all NAN when it could not be had. */
typedef struct {
    char *name;
    double value, low, high;
    Source source;
} Quantity;

typedef struct {
    char *name;
    double x;      /* the stride, the number of threads, ...; NAN when the name says it all */
    bool featured; /* worth a row of the report even without -v */
    int64_t trials;
    GPtrArray *figures; /* Quantity: "ns" and "cycles" for one unit of work, and whatever else describes it */
    GPtrArray *counts;  /* Quantity: events for one unit of work; empty without counters */
} Condition;

typedef struct {
    char *name, *summary;
    char *obstacle;        /* why this machine cannot run it, or NULL */
    char *unit;            /* of work: "copy" */
    char *varies;          /* what x is, or NULL */
    char *cpus;            /* that it ran on */
    char *method;          /* how the figures and their spread were obtained */
    char *uncounted;       /* why there are no counts, or NULL */
    double nops_per_cycle; /* in the core's quieter moments; compare with the machine's issue_width */
    GPtrArray *conditions; /* Condition; empty when the experiment is only listed */
} Experiment;

extern const Schema quantity_schema, condition_schema, experiment_schema;

Condition *condition_add(Experiment *experiment, const char *name, double x);

/* NULL when there is none. */
Condition *condition_find(const Experiment *experiment, const char *name, double x);

void quantity_add(GPtrArray *quantities, const char *name, double value, double low, double high, Source source);

/* All NAN when the list has none of that name. */
Quantity quantity_named(const GPtrArray *quantities, const char *name);

/* A figure of a condition, all NAN when either is missing. */
Quantity experiment_figure(const Experiment *experiment, const char *condition, double x, const char *figure);
