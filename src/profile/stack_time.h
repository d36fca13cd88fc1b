/* All of a profile's time, stack by stack, as it comes out in the summary. */
#pragma once

#include "profile/summary.h"

typedef struct {
    const Stack *stack;       /* NULL for time that could not be placed */
    const Activity *activity; /* in the kernel or waiting; NULL for the stack's own code */
    bool brief;               /* in processes that were too brief to sample */
    double seconds;
} StackTime;

/* An array of StackTime, which the caller frees. The activities must have been summarised. */
GArray *stack_times(const Aggregator *aggregator, const Scales *scales);
