/* The running totals that samples fold into. Every table has a limit, so memory does not grow with the run. */
#pragma once

#include "process/process_table.h"
#include "runtimes/stack_walk.h"
#include "sampling/sample.h"
#include "sim/instruction_stats.h"
#include "symbols/function_roles.h"

enum { KEPT_DEPTH = 128 }; /* of a stack, from its innermost frame */

struct Stack {
    double seconds;  /* on a CPU */
    double serial_s; /* of that, while no other thread ran */
    unsigned roles;
    const char *entry; /* the outermost of the allocator's or the lock's functions */
    size_t depth;
    CodeAddress frames[];
};

/* The makings of an ActivityUse. */
struct Activity {
    ActivityKind kind;
    const char *name, *target; /* interned */
    Stack *stack;
    double seconds;
    double sightings; /* that stand for no time: all there is to go by when the kernel cannot be sampled */
    double bytes, transfers;
    pid_t threads[4];
    Buckets timeline;
};

typedef struct {
    Program program;
    StackWalker *walker;
    const char *focus;
    double start_s;                                 /* of the window, on the monotonic clock */
    bool serial;                                    /* one thread was running, at the last look */
    GHashTable *instructions, *stacks, *activities; /* sets */
    GHashTable *roles;                              /* of functions, by CodeAddress */
    GHashTable *call_numbers; /* by the CodeAddress after a system call whose code does not show it */
    size_t stack_bytes;
    int64_t samples;
    double user_s, kernel_s; /* that samples stand for */
    double unfocused_s;      /* and that they would have, but for the focus */
    double crossing_s;       /* of the kernel's, on the way in and out: its accounting calls that user time */
    double sightings, unfocused_sightings;
} Aggregator;

void aggregator_init(Aggregator *aggregator, const char *focus);
void aggregator_deinit(Aggregator *aggregator);

InstructionStats *aggregator_find_instruction(const Aggregator *aggregator, CodeAddress code);

/* Adds the instruction if need be; NULL when the table is full. Samples may fill it further than replays. */
InstructionStats *aggregator_instruction(Aggregator *aggregator, CodeAddress code, bool sampled);

unsigned aggregator_roles(Aggregator *aggregator, CodeAddress code);

/* NULL when the stack is outside the focus. */
Stack *aggregator_stack(Aggregator *aggregator, Thread *thread, const Registers *registers, const uint8_t *bytes,
                        size_t count, const uint64_t *links, size_t link_count);

Activity *aggregator_activity(Aggregator *aggregator, ActivityKind kind, const char *name, const char *target,
                              Stack *stack);
void activity_add(const Aggregator *aggregator, Activity *activity, pid_t tid, double time_s, double seconds);
