/* Folds waits into the aggregator. Of a thread's time off the CPU, only what held the program up becomes an activity.
 */
#pragma once

#include "formats/perf_data/wait_note.h"
#include "profile/aggregator.h"

/* `stack` is NULL for one that is outside the focus. */
void aggregate_wait(Aggregator *aggregator, const Thread *thread, Stack *stack, const WaitNote *note, double seconds,
                    double from_s, double to_s);
