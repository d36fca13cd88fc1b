/* One run of a command that is being compared with others. */
#pragma once

#include "machine/cpus.h"
#include "model/run.h"

typedef struct {
    char *const *words;
    const char *variable, *value; /* set in its environment, or NULL */
    const Cpus *cpus;             /* to keep it on, or NULL */
    char *const *prepare;         /* run before it each time, and not timed; or NULL */
    char *const *conclude;        /* the same, after it */
    const char *input, *output;   /* files for its standard streams, or NULL for none; "-" shows the output */
} Variant;

typedef struct {
    const char *measure;  /* one of BY_*, or NULL for elapsed time */
    const GRegex *metric; /* or else: finds the figure to compare in the command's output */
    bool ignore_failure;
} Gauge;

typedef struct {
    double figure; /* what the gauge asks for; above 0 */
    Source source;
    double elapsed_s, user_s, kernel_s, peak_bytes;
    bool failed;
    double doubtful; /* the share of simulated instructions that may have been counted twice */
} TimedRun;

/* A command that fails is an error, which calls it `name` and quotes the end of what it printed. */
bool timed_run(const Variant *variant, const Gauge *gauge, const char *name, TimedRun *run, GError **error);

/* Runs a command that only gets things ready or tidies up. NULL is no command. */
bool untimed_run(char *const *words, GError **error);

/* Fails when this machine has no way to measure that. */
bool gauge_check(const Gauge *gauge, GError **error);

/* A ChildSetup, for a Variant: its input, environment and CPUs, and no output. */
int variant_set_up_silent(void *variant);
