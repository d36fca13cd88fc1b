/* A thread caught at one moment, by either sampler. */
#pragma once

#include "arch/thread.h"
#include "process/process_table.h"

enum {
    MOST_STACK_BYTES = 32768,
    SHALLOW_STACK_BYTES = 8192, /* for a fast timer: each record takes all the room, however little is filled */
};

/* Below the stack pointer, where a leaf function may keep its variables. Samples do not include it. */
enum { RED_ZONE_BYTES = 128 };

typedef enum {
    SAMPLE_USER,
    SAMPLE_KERNEL, /* the registers are those with which the thread entered the kernel */
    SAMPLE_FAULT,  /* one page fault in many, which stands for no time */
    SAMPLE_BRIEF,  /* the time of a process that no other sample stands for; it has no registers */
} SampleKind;

typedef struct {
    SampleKind kind;
    Thread *thread; /* NULL only for a sample of a whole CPU that is of no known thread */
    int cpu;
    double time_s;    /* on the monotonic clock */
    double seconds;   /* of CPU time that it stands for, if it is a timer's */
    bool unbroken;    /* the thread ran for just that long since its last sample */
    bool narrow;      /* 32-bit code, which is not replayed */
    bool still;       /* the thread has not run since, and will not during the handler */
    double stopped_s; /* for which taking it kept the thread from running */
    uint64_t kernel_pc;
    Registers registers;        /* none are known if it was not asked for them */
    const ThreadExtras *extras; /* or NULL */
    const uint8_t *stack;       /* from the stack pointer up */
    size_t stack_bytes;
    int event;                /* of those that were asked for */
    const PerfRecord *record; /* the kernel's own, or NULL */
} Sample;

typedef void (*SampleHandler)(void *context, const Sample *sample);
