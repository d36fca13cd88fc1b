/* A thread caught at one moment, by either sampler. */
#pragma once

#include "arch/thread.h"

enum { SAMPLED_STACK_BYTES = 32768, DEEP_STACK_BYTES = 32768 };

/* Below the stack pointer, where a leaf function may keep its variables. Samples do not include it. */
enum { RED_ZONE_BYTES = 128 };

typedef enum {
    SAMPLE_USER,
    SAMPLE_KERNEL, /* the registers are those with which the thread entered the kernel */
    SAMPLE_FAULT,  /* one page fault in many, which stands for no time */
} SampleKind;

typedef struct {
    SampleKind kind;
    pid_t pid, tid;
    int cpu;
    double time_s;  /* on the monotonic clock */
    double seconds; /* of CPU time that it stands for */
    bool unbroken;  /* the thread ran for just that long since its last sample */
    bool narrow;    /* 32-bit code, which is not replayed */
    uint64_t kernel_pc;
    Registers registers;
    const ThreadExtras *extras; /* or NULL */
    const uint8_t *stack;       /* from the stack pointer up */
    size_t stack_bytes;
    const uint64_t *links; /* see StackWalk */
    size_t link_count;
} Sample;

typedef void (*SampleHandler)(void *context, const Sample *sample);
