/* Evaluates a metric's formula, with the terms and constants that it names expanded in place. Both the planning of what
 * to count and the working out of values go through here, so they cannot disagree about a metric's inputs. */
#pragma once

#include "metrics/catalog.h"

/* The constants that formulas may name, as Linux's tables name them. NAN where unknown. */
typedef struct {
    double duration_time; /* elapsed seconds */
    double task_seconds;  /* the CPU time of the counted program */
    double cpu_seconds;   /* the part of that at the counted privilege level */
    double smt_on;
    double core_wide; /* whether every thread of each core is counted, and summed */
    double num_packages, num_cores, num_cpus;
} Constants;

#define CONSTANTS_UNKNOWN ((Constants){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

typedef struct {
    const Catalog *catalog;
    const Constants *constants;
    FormulaValue (*event)(void *context, const char *name);
    /* A share that the formula names is not expanded. It has no dimension, so it may come from another group. */
    FormulaValue (*share)(void *context, const MetricDefinition *metric);
    void *context;
} Expansion;

/* Appends to `used` the name of each event and share that the value rests on. */
FormulaValue expand_metric(const Expansion *expansion, const MetricDefinition *metric, GPtrArray *used);
