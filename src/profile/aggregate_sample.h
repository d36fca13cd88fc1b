/* Folds samples into the ledger. */
#pragma once

#include "profile/aggregator.h"

/* Returns the sample's spot if that is code worth replaying. */
Spot *fold_sample(Ledger *ledger, const Sample *sample);

/* Notes a system call at which a replay ended. */
void fold_replayed_call(Ledger *ledger, Thread *thread, const Registers *registers, int instruction_bytes,
                        const uint8_t *stack, size_t stack_bytes);
