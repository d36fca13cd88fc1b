/* One thread's wall time, accounted for to the nanosecond. It makes no system calls.
 *
 * The scheduler's records give the length of every wait, but only a look through /proc says what a wait is for, and
 * short ones fall between looks. Those that were missed go to the next that is seen of about the same length, which was
 * as likely to be missed: so a few long waits take nothing from many short ones. */
#pragma once

#include "formats/perf_data/wait_note.h"

/* It is kept in a GBytes, with no padding left unset, which gives it a hash and a count of references. */
typedef struct {
    const char *call, *target, *state; /* interned, or NULL */
    uint32_t kind;                     /* WaitKind */
    uint32_t for_work;
    uint64_t frames[];
} Wait;

GBytes *wait_create(const Wait *wait, const uint64_t *frames, size_t depth);

typedef enum { THREAD_UNKNOWN, THREAD_RUNNING, THREAD_QUEUED, THREAD_BLOCKED } ThreadState;

typedef struct WaitTimeline WaitTimeline;

WaitTimeline *wait_timeline_create(ThreadState state, uint64_t time_ns);
void wait_timeline_destroy(WaitTimeline *timeline);

/* Where the thread was last seen running: its time in the run queue after a preemption goes there. */
void wait_timeline_place(WaitTimeline *timeline, const uint64_t *frames, size_t depth);

/* With the scheduler's records: */

ThreadState wait_timeline_state(const WaitTimeline *timeline);

/* A change that cannot follow the state before it shows that records were lost, and that time is unattributed. */
void wait_timeline_switch(WaitTimeline *timeline, ThreadState state, uint64_t time_ns);

/* Whether it is in a wait that has not been seen, or has lately been in and out of them. */
bool wait_timeline_wants_look(const WaitTimeline *timeline);

/* What the thread was in at that moment, whose records may be still to come. It takes the reference. */
void wait_timeline_see(WaitTimeline *timeline, GBytes *wait, uint64_t time_ns);

/* The records do not say when a thread was woken, so a wait runs on until it has a CPU. The kernel's total of its time
 * in the run queue, as read at that moment, takes the difference out again. The first is only a starting point. */
bool wait_timeline_wants_queue_total(const WaitTimeline *timeline);
void wait_timeline_queue_total(WaitTimeline *timeline, int64_t total_ns, uint64_t time_ns);

/* Every record from before the last look has been given. */
void wait_timeline_caught_up(WaitTimeline *timeline);

/* Without them: what the kernel's totals have gained since the last call, after any wait_timeline_see. `blocked` says
 * that the thread is not running now, and `moved` that it has run meanwhile. */
typedef struct {
    int64_t running_ns, queued_ns;
    bool blocked, moved;
    int64_t slices;     /* on a CPU */
    int64_t stopped_ns; /* for samples */
} ThreadGain;

void wait_timeline_tally(WaitTimeline *timeline, ThreadGain gain, uint64_t time_ns);

/* With either: */

/* No thread of the program ran for this long, and the thread's present wait was the reason. */
void wait_timeline_charge(WaitTimeline *timeline, int64_t idle_ns);

typedef void (*WaitWriter)(void *context, const WaitNote *note, int64_t length_ns, const uint64_t *frames,
                           size_t depth);

/* Hands over what is known up to that time; with `last`, all that is left. */
void wait_timeline_write(WaitTimeline *timeline, uint64_t time_ns, bool last, WaitWriter write, void *context);
