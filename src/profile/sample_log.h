/* An even selection of the samples, in order, with their registers. It stays in memory: only trends are taken from it.
 */
#pragma once

#include "arch/registers.h"
#include "base/base.h"

#include <sys/types.h>

typedef struct Stack Stack;

typedef struct {
    double time_s; /* of CPU time, so that a program that loses its CPU does not seem to slow down */
    const Stack *stack;
    pid_t tid;
    Registers registers; /* none are known for a sample in the kernel */
} LoggedSample;

typedef struct {
    GArray *samples; /* LoggedSample; NULL until there is one */
    uint64_t offered;
    unsigned thinnings; /* each halved what is kept */
} SampleLog;

void sample_log_add(SampleLog *log, const LoggedSample *sample);
void sample_log_clear(SampleLog *log);
