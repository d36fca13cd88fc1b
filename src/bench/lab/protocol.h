/* An experiment is a Protocol in a file of its own, named in protocols.c. */
#pragma once

#include "bench/lab/lab.h"
#include "model/run.h"

typedef struct {
    const char *name, *summary;
    const char *unit, *varies; /* as in Experiment */
    const char *events;        /* as in Lab */

    /* Why it cannot run on these CPUs, or NULL; the caller frees that. `chosen` says that the user named them. NULL for
     * one that runs anywhere. */
    char *(*obstacle)(const Machine *machine, const Cpus *cpus, bool chosen);

    /* Adds its conditions and calls lab_measure. */
    bool (*measure)(Lab *lab, GError **error);

    /* Adds charts and their conclusions to the Run, from the experiment's figures and the Run's machine alone. */
    void (*conclude)(const Experiment *experiment, Run *run);
} Protocol;

/* Ended by NULL. */
extern const Protocol *const protocols[];

/* NULL when there is none. */
const Protocol *protocol_named(const char *name);

/* Adds an experiment with no conditions to the Run. */
Experiment *protocol_describe(const Protocol *protocol, Run *run);

/* The obstacle of those that need two cores. */
char *lacks_two_cores(const Machine *machine, const Cpus *cpus, bool chosen);
