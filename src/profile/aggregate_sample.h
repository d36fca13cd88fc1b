/* Folds samples into the aggregator. */
#pragma once

#include "profile/aggregator.h"
#include "profile/kernel_entry.h"

/* Samples of one stack that are alike: a live one alone, or many of a recording's. */
typedef struct {
    int64_t count;
    double seconds;
    bool in_kernel;
    const KernelEntry *entry; /* or NULL */
    pid_t tid;
    double time_s;
} SampleGroup;

/* Returns whether the time is in the program's own code. */
bool aggregate_time(Aggregator *aggregator, Stack *stack, const SampleGroup *group);

/* For the time of a process that was too brief to sample. */
void aggregate_brief(Aggregator *aggregator, Stack *stack, double seconds);

/* `variables` are as in a StackWalk. `stack` is NULL for one that is outside the focus. Returns the sample's
 * instruction if it is of the program's own code. */
InstructionStats *aggregate_sample(Aggregator *aggregator, const Sample *sample, const Registers *variables,
                                   Stack *stack);

/* Notes a system call at which a replay ended. The registers are as just after its instruction. */
void aggregate_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, Stack *stack);
