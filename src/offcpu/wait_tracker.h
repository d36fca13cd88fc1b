/* Accounts for every thread's time off the CPU, with no privilege and no stop: from the scheduler's records where there
 * are any, and else from scans of /proc. */
#pragma once

#include "formats/perf_data/wait_note.h"
#include "process/thread_scan.h"
#include "runtimes/stack_walk.h"
#include "symbols/function_roles.h"

typedef struct {
    Thread *thread; /* NULL in the note of a stuck socket */
    const WaitNote *note;
    int64_t length_ns;
    uint64_t from_ns, to_ns; /* it lies somewhere between */
    const uint64_t *frames;
    size_t depth;
} WaitSample;

typedef void (*WaitHandler)(void *context, const WaitSample *wait);

typedef struct {
    Program *program;
    StackWalker *walker;
    RoleCache *roles;
    bool from_birth;    /* or else the threads that there are have been running for some time */
    bool stuck_sockets; /* look for them too */
    WaitHandler handle;
    void *context;
} WaitTrackerOptions;

/* How many threads run, or are ready to. */
typedef struct {
    int running;
    double serial_s, parallel_s; /* elapsed with one, and with several */
    int64_t switches;            /* off a CPU */
    double blocked_at_s;         /* when the scheduler last told of a thread that blocked */
} Concurrency;

typedef struct WaitTracker WaitTracker;

WaitTracker *wait_tracker_create(const WaitTrackerOptions *options);

/* Hands over what is left, and frees the tracker. Returns whether some thread's call could not be read. */
bool wait_tracker_finish(WaitTracker *tracker);

const Concurrency *wait_tracker_concurrency(const WaitTracker *tracker);

/* From the Program's listener. */
void wait_tracker_follow(WaitTracker *tracker, const PerfRecord *record);

/* Where a thread was found running, and for how long that stopped it: no wait of its own. */
void wait_tracker_sampled(Thread *thread, const uint64_t *frames, size_t depth, double stopped_s);

/* With the scheduler's records, after each drain: finds what blocked threads wait for, for at most this long. */
void wait_tracker_look(WaitTracker *tracker, double most_s);

/* Without them: for each poll of a scan, and after the scan. A tracker may go over to these, but not back. */
void wait_tracker_polled(void *context, Thread *thread, const ThreadPoll *poll);
void wait_tracker_scanned(WaitTracker *tracker);
