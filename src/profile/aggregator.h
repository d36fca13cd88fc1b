/* The running totals that samples and waits fold into, from a live program or from a recording. Every table has a
 * limit, so memory does not grow with the run. */
#pragma once

#include "process/process_table.h"
#include "profile/company.h"
#include "profile/sample_log.h"
#include "sim/instruction_stats.h"
#include "symbols/function_roles.h"

enum { KEPT_DEPTH = 256 }; /* of a stack, from its innermost frame */

struct Stack {
    double seconds;            /* on a CPU */
    double serial_s;           /* of that, while no other thread ran */
    double brief_s;            /* besides, in processes that were too brief to sample */
    double alone_s, twin_s;    /* of its time; see profile/company.h */
    double beside_s;           /* while another ran other code, */
    const Stack *beside;       /* the latest of which is this */
    double joining_s;          /* for which the main thread waited there for others */
    double replies, reply_s;   /* waits there to receive, and their time */
    pid_t receiver;            /* the thread that last did so */
    bool by_main, from_server; /* that is the main thread; it was over TCP */
    bool on_worker;
    unsigned roles;
    int64_t call_number; /* of the system call that it ends in, where its code does not say; or UNKNOWN */
    const char *entry;   /* the outermost of the allocator's or the lock's functions */
    const char *command; /* the name of its process; interned */
    size_t depth;        /* 0 for a brief process that no script started */
    CodeAddress frames[];
};

/* The makings of an ActivityUse. */
typedef struct {
    ActivityKind kind;
    const char *name, *target; /* interned */
    Stack *stack;
    double seconds;
    double beside_s; /* waiting for a lock while other threads ran */
    double waits;    /* that ended, at least */
    int64_t delayed_acks;
    double file_bytes; /* 0 if unknown */
    double sightings;  /* that stand for no time: all there is to go by when the kernel cannot be sampled */
    double bytes, transfers;
    bool for_work; /* it waits for a request or a connection to come in */
    bool idle;     /* see profile/service.h */
    pid_t threads[4];
    Buckets timeline;
} Activity;

typedef struct {
    const char *focus;
    double start_s;                                 /* of the window, on the samples' clock */
    bool serial;                                    /* one thread is running */
    GHashTable *instructions, *stacks, *activities; /* sets */
    RoleCache *roles;
    GHashTable *threads; /* ThreadUse, by id */
    size_t stack_bytes;
    int64_t samples, whole_stacks;
    double user_s, kernel_s; /* that samples stand for */
    double brief_s;
    double unfocused_s; /* and that they would have, but for the focus */
    double crossing_s;  /* of the kernel's, on the way in and out: its accounting calls that user time */
    double sightings, unfocused_sightings;
    double running_s, ready_s, idle_s; /* as the waits tell them */
    size_t lock_calls;                 /* how often a thread was seen in the kernel for a lock */
    bool serves;                       /* some thread has waited for work to come in */
    Buckets cpu_timeline;
    SampleLog log;
    double logged_s;
    Company company;
} Aggregator;

void aggregator_init(Aggregator *aggregator, const char *focus);
void aggregator_deinit(Aggregator *aggregator);

/* The innermost frame comes first. NULL when the stack is outside the focus. */
Stack *aggregator_stack(Aggregator *aggregator, const char *command, const CodeAddress *frames, size_t depth);

/* The same for addresses in a live process. */
Stack *aggregator_stack_in(Aggregator *aggregator, Process *process, const uint64_t *addresses, size_t depth);

Activity *aggregator_activity(Aggregator *aggregator, ActivityKind kind, const char *name, const char *target,
                              Stack *stack);

/* For time that lay between two moments. */
void activity_add(const Aggregator *aggregator, Activity *activity, pid_t tid, double from_s, double to_s,
                  double seconds);
