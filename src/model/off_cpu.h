/* Where threads were while they had no CPU. Times are in seconds, added up over threads. */
#pragma once

#include "model/finding.h"

typedef enum {
    WAIT_UNATTRIBUTED, /* too short to be seen, or in a thread that may not be read */
    WAIT_SLEEP,
    WAIT_LOCK,
    WAIT_DISK,
    WAIT_PIPE,
    WAIT_SOCKET,
    WAIT_RUN_QUEUE, /* ready to run: preempted, or just woken */
    WAIT_CONDITION, /* for a signal from another thread: a condition variable, a semaphore, a channel */
    WAIT_CHILD,     /* for a thread or a process to end */
    WAIT_TERMINAL,
    WAIT_EVENTS, /* in poll and its like, on descriptors of several kinds */
    WAIT_STOPPED,
    WAIT_OTHER,
    WAIT_IDLE, /* a runtime's own thread, with nothing to do */
    WAIT_KINDS,
} WaitKind;

extern const char *const wait_kind_names[];

typedef struct {
    WaitKind kind;
    double seconds;
} WaitTotal;

/* Wall time is time on a CPU plus all the kinds. */
typedef struct {
    double wall_s, on_cpu_s; /* NAN in a recording of perf's, which does not say */
    GPtrArray *kinds;        /* WaitTotal; this and the lists below are in falling order */
} WallTime;

typedef struct {
    int64_t process, id;
    char *name;
    WallTime time;
} ThreadTime;

typedef struct {
    WaitKind kind;
    char *call;   /* the system call; this and the next three may be NULL */
    char *target; /* the file, the lock or the TCP peer */
    char *state;  /* of the TCP connection */
    Place *where;
    GPtrArray *stack; /* the functions of the stack that waited there longest, innermost first */
    double seconds;
    double estimated_s; /* of those, in waits that were not seen, and are taken to be like those that were */
    int64_t count;      /* of waits, or UNKNOWN */
} WaitPlace;

typedef struct {
    int64_t process;
    char *local, *peer;
    char *state;    /* CLOSE_WAIT or FIN_WAIT2 */
    double seconds; /* for which it was seen so */
} StuckSocket;

typedef struct OffCpu {
    Source source; /* of the totals */
    WallTime time;
    int64_t thread_count, stuck_socket_count; /* the lists keep only the largest */
    GPtrArray *threads;                       /* ThreadTime */
    GPtrArray *waits;                         /* WaitPlace */
    GPtrArray *stuck_sockets;                 /* StuckSocket */
} OffCpu;

extern const Schema wait_total_schema, thread_time_schema, wait_place_schema, stuck_socket_schema, off_cpu_schema;

/* Of one kind, and of all. */
double wall_time_in(const WallTime *time, WaitKind kind);
double wall_time_off_cpu(const WallTime *time);
