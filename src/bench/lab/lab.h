/* Takes an experiment's trials. Its conditions take turns, round after round, so that a busy sibling thread or a change
 * of clock meets all of them alike. The rounds are dealt out to BATCHES batches, each of which gives a figure of its
 * own: their median is the condition's figure, and how far they disagree is its spread. */
#pragma once

#include "bench/team.h"
#include "model/experiment.h"

enum { BATCHES = 11 };

/* Repeats some work in the calling thread, and returns how many units it did. Disturbance only adds to such a time, so
 * a batch's figure is its best trial. A loop may give each batch memory of its own, so that one unlucky placement
 * shows in the spread and not in the figure. */
typedef double (*LabLoop)(void *setup, int batch, uint64_t repeats);

typedef struct {
    double units, seconds;
} Effort;

/* Runs threads against each other for about this long. One that loses its CPU makes the others look better, so a
 * batch's figure is its median trial. */
typedef Effort (*LabContest)(void *setup, double seconds);

typedef struct {
    Experiment *experiment;
    const Machine *machine;
    const Cpus *cpus;                                 /* that may be used; loops run on the first */
    double budget_s;                                  /* for the trials, though there is always one for each batch */
    const char *events;                               /* to count beside cycles and instructions, or NULL */
    void (*progress)(double share, const char *note); /* may be NULL; called with 1 at the end */
    GPtrArray *warnings;
    uint64_t training;    /* the fewest repeats of a loop before each trial */
    bool uncounted;       /* by choice */
    pid_t counted_thread; /* 0 to count all threads */
    GPtrArray *entries;   /* LabEntry */
} Lab;

/* Each adds a condition to the experiment, and keeps a copy of the setup. */
Condition *lab_add_loop(Lab *lab, const char *name, double x, LabLoop loop, const void *setup, size_t size);
Condition *lab_add_contest(Lab *lab, const char *name, double x, LabContest contest, const void *setup, size_t size);

/* Gives every condition its time, and its counts where there are counters. Goes on until the batches agree or the
 * budget is spent. */
bool lab_measure(Lab *lab, GError **error);
