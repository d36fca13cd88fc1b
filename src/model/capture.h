/* What `record` wrote, and how it sampled. */
#pragma once

#include "model/profile.h"

typedef enum { STACKS_NONE, STACKS_FP, STACKS_DWARF, STACKS_LBR } StackMethod;

extern const char *const stack_method_names[];

typedef struct {
    char *name;
    int64_t samples;
    int64_t frequency, period; /* a second, or events between samples: the other is UNKNOWN */
    char *precise;             /* "PEBS" or "IBS"; NULL when a sample may land after the instruction that caused it */
} CapturedEvent;

typedef struct Capture {
    char *file;
    char *old_file; /* where an earlier recording was kept, or NULL */
    int64_t bytes;
    Method method;
    char *no_counters; /* why it stepped down to the timer; this and the next are NULL if it did not */
    char *no_perf;     /* and to ptrace */
    bool no_kernel;    /* samples in the kernel were refused */
    GPtrArray *events; /* CapturedEvent */
    StackMethod stacks;
    bool branches, off_cpu; /* what else is in the file */
    int64_t lost_samples, throttles;
} Capture;

extern const Schema captured_event_schema, capture_schema;
