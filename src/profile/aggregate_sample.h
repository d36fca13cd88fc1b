/* Folds samples into the aggregator. */
#pragma once

#include "profile/aggregator.h"
#include "sampling/sample.h"

/* `stack` is NULL for one that is outside the focus. Returns the sample's instruction if it is of the program's own
 * code. */
InstructionStats *aggregate_sample(Aggregator *aggregator, const Sample *sample, Stack *stack);

/* Notes a system call at which a replay ended. The registers are as just after its instruction. */
void aggregate_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, Stack *stack);
