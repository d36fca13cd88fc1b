/* Samples with their named stacks, in tables that refer to one another by index: what profile viewers' formats hold. */
#pragma once

#include "model/run.h"

typedef enum { FRAME_NATIVE, FRAME_KERNEL, FRAME_SOURCE, FRAME_WAIT, FRAME_KINDS } FrameKind;

/* Texts are interned. */
typedef struct {
    const char *function;
    const char *library, *file; /* or NULL */
    int32_t line;               /* or 0 */
    FrameKind kind;
} TableFrame;

enum { NO_CALLER = -1 };

/* A caller comes before its callees. */
typedef struct {
    int32_t caller, frame;
} TableStack;

typedef struct {
    pid_t pid, tid;   /* 0 in a saved Run, which has added its threads up */
    const char *name; /* interned */
} TableThread;

typedef enum { MEASURE_CPU, MEASURE_WAIT, MEASURE_KINDS } SampleMeasure;

typedef struct {
    int32_t thread, stack;
    SampleMeasure measure;
    double at_s;   /* from the first sample; in a saved Run, from laying the stacks end to end */
    double weight; /* in nanoseconds, or else in events */
} TableSample;

typedef struct {
    char *title;
    char *event;     /* what MEASURE_CPU's weights count, or NULL for nanoseconds. Waits are always in those. */
    double ns_each;  /* the time that one such event stands for; NAN where it stands for none */
    bool is_sampled; /* each sample is a real one, and not a total */
    GArray *frames, *stacks, *threads, *samples;
    GHashTable *frame_numbers, *stack_numbers;
} StackTable;

StackTable *stack_table_create(const char *title);
void stack_table_destroy(StackTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTable, stack_table_destroy)

/* The stack that is `caller` with one more frame. The frame's texts are copied. */
int32_t stack_table_push(StackTable *table, int32_t caller, TableFrame frame);

/* Of a Run that has a call tree. */
StackTable *stack_table_of_run(const Run *run, const char *title);

/* A sample's time in nanoseconds, or NAN. */
static inline double table_sample_ns(const StackTable *table, const TableSample *sample) {
    return sample->weight * (sample->measure == MEASURE_WAIT ? 1 : table->ns_each);
}

#define TABLE_AT(array, Type, index) (&g_array_index(array, Type, index))
