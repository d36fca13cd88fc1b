/* Folds samples into the aggregator. */
#pragma once

#include "profile/aggregator.h"

/* Returns the sample's instruction if that is code worth replaying. */
InstructionStats *fold_sample(Aggregator *aggregator, const Sample *sample);

/* Notes a system call at which a replay ended. */
void fold_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, int instruction_bytes,
                        const uint8_t *stack, size_t stack_bytes);
