/* Where a program's time went. Times are in seconds, added up over its threads. */
#pragma once

#include "model/costs.h"
#include "model/loop.h"

enum { TIMELINE_BUCKETS = 32 };

typedef enum {
    METHOD_NONE, /* the kernel's accounting alone */
    METHOD_PTRACE,
    METHOD_PERF,
} Method;

extern const char *const method_names[];

/* Whose work a stack is, in a program that has a runtime. */
typedef enum {
    THREAD_OF_PROGRAM,
    THREAD_COLLECTING, /* garbage; on a thread of the collector's, or on the program's own */
    THREAD_COMPILING,  /* just in time */
    THREAD_OF_RUNTIME, /* its scheduler, timers and other housekeeping */
    THREAD_IDLE,       /* one of the runtime's, with nothing to do: this is no wait of the program's */
    THREAD_UNREAD,     /* the program's, but it had moved on before its frames could be read */
} ThreadRole;

/* The frame that stands for each in a stack, or NULL; and the modules of those frames, and of commands' frames. */
extern const char *const thread_role_frames[];
#define ROLE_MODULE "[runtime]"
#define COMMAND_MODULE "[command]"

#define INTERPRETER_LOCK "the interpreter's lock" /* as the target of a wait */

typedef enum { LOCK_UNKNOWN, LOCK_HELD, LOCK_RELEASED, LOCK_AWAITED } InterpreterLock;

typedef enum {
    ACTIVITY_ALLOCATING,  /* in malloc, free and their like */
    ACTIVITY_CALLING,     /* in a system call, on a CPU */
    ACTIVITY_LOCKING,     /* the same, for a lock that another thread holds or waits for */
    ACTIVITY_KERNEL_LOCK, /* spinning on one of the kernel's locks */
    ACTIVITY_FAULTING,
    ACTIVITY_LOCKED_OUT, /* this and the rest are time off the CPU */
    ACTIVITY_SLEEPING,
    ACTIVITY_ON_DISK,
    ACTIVITY_ON_PIPE,
    ACTIVITY_ON_SOCKET,
    ACTIVITY_ON_TERMINAL,
    ACTIVITY_ON_EVENTS, /* poll and its like */
    ACTIVITY_ON_THREAD, /* a condition variable, a barrier, a channel */
    ACTIVITY_STOPPED,
    ACTIVITY_ON_OTHER,
    ACTIVITY_ON_CHILD, /* a process or a thread that has yet to end */
} ActivityKind;

extern const char *const activity_names[];

/* Time that is not the program's own instructions, by the line that asked for it. */
typedef struct {
    ActivityKind kind;
    char *name;   /* of the call or function, or NULL */
    char *target; /* the file, lock or mapping, or NULL */
    Place *where;
    double seconds;
    Source source;
    double bytes;         /* asked for by each call; NAN when it moves none */
    int64_t waits;        /* at least so many; UNKNOWN for time on a CPU */
    int64_t delayed_acks; /* of those, the ones that lasted as long as TCP delays an acknowledgement */
    double file_bytes;    /* that a file which is read holds, or NAN */
    char *waiters;        /* the first few threads that were kept out of a lock, or NULL */
    GArray *timeline;
} ActivityUse;

typedef struct {
    Place *where;
    double seconds; /* NAN for a recorded event that does not stand for time */
    double period;  /* of a recording's main event; else NAN */
} HotPlace;

typedef struct {
    char *path;
    char *build_id;
    double seconds;
    bool has_lines, runtime, generated, sanitized;
    double unoptimised_s;
    char *problem; /* why a recording has no file or names for it, as what follows its path; or NULL */
} ModuleUse;

typedef struct {
    int64_t process, id;
    char *name;
    double cpu_s, ready_s;
} ThreadUse;

typedef struct {
    char *name;
    int64_t samples, period;
} SampledEvent;

/* A stretch of the run with its own main cause. */
typedef struct {
    double start_s, end_s;
    char *cause; /* or NULL */
    double share;
    Place *where;
} Phase;

typedef struct {
    Method method;
    char *no_counters; /* why there are none; this and the next three are NULL when nothing was missing */
    char *no_perf;
    char *no_stop; /* why some threads were left alone */
    char *no_replay;
    GPtrArray *events; /* SampledEvent */
    int64_t lost_samples, replays, verified_replays, steps;
    int64_t whole_stacks;        /* of the samples: those that reach their thread's first function; or UNKNOWN */
    GPtrArray *runtime_problems; /* sentences on the runtimes whose frames could not be read */
    int64_t attached;            /* the id of a process that was already running, or UNKNOWN */
    int64_t also_attached;       /* how many more were watched with it */
    char *focus;                 /* only the time in and below this function is counted; or NULL */
    double start_s;              /* into the run, when counting began */
    double window_s;             /* for how long it went on */
    double bucket_s;             /* of the timelines, which start with the window */

    double own_s, kernel_s;
    double ready_s;    /* in the queue for a CPU */
    double blocked_s;  /* on a lock, or while no thread ran */
    double idle_s;     /* besides, a service's waiting for work; NAN for any other program */
    double unseen_s;   /* CPU time that no sample stands for */
    double brief_s;    /* and besides, that of processes which were too brief to sample */
    double observer_s; /* cpuwhy's own CPU time */
    double held_s;     /* the part of `ready_s` for which cpuwhy took a thread's CPU on purpose */
    double page_faults, reads, read_bytes, writes, written_bytes;
    double sampled_code_bytes; /* estimated from how often two samples fall in one line */
    double clock_hz;
    Costs *costs;

    int64_t cpus;         /* that it could use; UNKNOWN in a recording */
    GArray *cpu_timeline; /* CPU time in each bucket */
    int64_t thread_count, process_count;
    GPtrArray *threads; /* ThreadUse; this and the lists below hold the largest, in falling order */
    double parallel_s;  /* elapsed with several threads running */
    double serial_s;    /* and with one thread running in all */
    double barrier_s;   /* spinning at OpenMP's */
    bool uses_openmp;
    Place *main_wait;             /* where the main thread waited longest for other threads or processes; or NULL */
    Place *reply_wait;            /* where a thread that sends requests waited most often for replies; or NULL */
    double replies, reply_wait_s; /* at least so many, for so long */
    Place *serial;                /* where most of that went */

    GPtrArray *modules;    /* ModuleUse */
    GPtrArray *functions;  /* HotPlace: CPU time in the function itself, with the kernel's on its behalf where that is
                              sampled */
    GPtrArray *lines;      /* HotPlace: CPU time, by the user's line that it is in or below */
    GPtrArray *activities; /* ActivityUse */
    GPtrArray *loops;      /* Loop */

    GPtrArray *phases;       /* Phase; this and the next are made by diagnosis */
    GPtrArray *observations; /* sentences about the program that name no cause */
} Profile;

extern const Schema activity_schema, hot_place_schema, module_use_schema, thread_use_schema, sampled_event_schema,
    phase_schema, profile_schema;
