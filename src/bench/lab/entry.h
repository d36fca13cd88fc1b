/* A condition while it is being measured. */
#pragma once

#include "bench/lab/lab.h"
#include "bench/trials.h"

typedef struct {
    Condition *condition;
    LabLoop loop; /* this or the next */
    LabContest contest;
    void *setup;
    uint64_t repeats, warming; /* of a loop, in a trial and before it */
    double seconds;            /* of a contest */
    Trials *batches[BATCHES];
} LabEntry;

void entry_destroy(void *pointer);

/* Sets the length of a trial: for a contest, at most `longest_s`. */
void entry_calibrate(LabEntry *entry, uint64_t training, double longest_s);

/* Fills the caches and predictors that the other conditions have emptied. */
void entry_warm(const LabEntry *entry, int batch);
Effort entry_run(const LabEntry *entry, int batch);

/* Over the batches, for one unit of work. */
void entry_spreads(const LabEntry *entry, Spread *ns, Spread *cycles);

/* Fills in every condition's counts, in trials of their own, or says why it cannot. */
void entries_count(Lab *lab);
