/* A recording through the Aggregator that a live program goes through, so that it gets the same answer. */
#pragma once

#include "report/fold.h"

typedef struct Aggregation Aggregation;

Aggregation *aggregation_create(Fold *fold);
void aggregation_destroy(Aggregation *aggregation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aggregation, aggregation_destroy)

/* Its state is an Aggregation. It must come after the Fold's in the walk. */
extern const RecordingVisitor aggregation_visitor;

/* After fold_summarise: fills the rest of the profile, and the hot paths. `seconds_each` is as there.
 *
 * `as_a_run` is for a recording that has its waits: the Run's elapsed time, its counts of threads and its call tree are
 * then those of the program, and not of the samples. */
void aggregation_summarise(Aggregation *aggregation, double seconds_each, bool as_a_run, Run *run);
