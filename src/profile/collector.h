/* Watches a live program: its samples with their stacks, its waits, and the records of its processes. `run` and `top`
 * aggregate what it gives, and `record` writes it down. */
#pragma once

#include "profile/pace.h"

typedef struct {
    RecordHandler record; /* as a Program's listener */
    void (*sample)(void *context, const Sample *sample,
                   const StackWalk *walk); /* no walk without a copy of the stack */
    WaitHandler wait;                      /* or NULL */
    void *context;
} CollectorClient;

typedef struct {
    SamplerOptions sampling;
    bool may_stop;       /* where perf events are refused, go on with ptrace */
    bool may_do_without; /* and if that fails too, or is not allowed, with waits alone */
    bool every_wait;     /* at some cost: short ones too, and stuck sockets */
    CollectorClient client;
} CollectorOptions;

typedef struct Collector Collector;

/* The Program is the caller's, and must be empty. From here on the client may be given records. */
Collector *collector_open(Program *program, const CollectorOptions *options, GError **error);

/* Drops the Program's processes too. */
void collector_close(Collector *collector);

/* Samples and waits begin: for a launched program, call it just after the release. */
void collector_start(Collector *collector);

/* Does what is due. */
void collector_work(Collector *collector);

/* Sleeps until more is due, a child changes state or a signal comes, for at most this long. */
void collector_await(Collector *collector, double most_s);

/* Hands over the last of everything. */
void collector_finish(Collector *collector);

typedef struct {
    Method method;
    const char *no_perf;  /* why there are no perf events; this and the next may be NULL */
    const char *obstacle; /* why some threads, or all, were not sampled */
    bool sees_kernel;
    bool exact_times;  /* of every thread, however brief */
    bool calls_hidden; /* some blocked thread's call could not be read */
    int64_t lost, throttles;
    int slowed_hz; /* as in a Sampler */
    Concurrency concurrency;
    const GPtrArray *runtime_problems; /* sentences */
} CollectorStatus;

CollectorStatus collector_status(const Collector *collector);
const Pacer *collector_pacer(const Collector *collector);

/* Its pid is 0 unless samples are taken with ptrace. */
Tracer collector_tracer(const Collector *collector);

/* The CPU time of the processes that work for it. */
double collector_helper_s(const Collector *collector);

/* The frames of a thread that is not being sampled, such as a replay's. The walk must have its room. */
void collector_walk(Collector *collector, Thread *thread, StackWalk *walk);
