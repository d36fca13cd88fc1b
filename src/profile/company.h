/* Whether a sample was taken while the program's other threads worked too. A runtime's own threads are no company, and
 * nor are those that spin at a barrier. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

typedef struct Stack Stack;

typedef struct {
    pid_t tid;
    int cpu;
    double time_s;
    const Stack *stack;
    bool unbroken; /* as in a Sample */
} Worker;

/* The last two threads that were sampled. It starts as zeroes. */
typedef struct {
    Worker latest, other;
} Company;

/* Adds the sample's time to its stack's `alone_s`, `twin_s` or `beside_s`, if it is any of them. */
void company_note(Company *company, const Worker *worker, Stack *stack, double seconds);

/* Its `twin_s`, with the time beside another inlined copy of its line. This reads debug information. */
double twin_seconds(const Stack *stack);
