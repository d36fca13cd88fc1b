/* Records time off the CPU, as samples of an event of its own, with no privilege and no stop. */
#pragma once

#include "record/perf_data_sink.h"
#include "sampling/callchain.h"

typedef struct WaitTracker WaitTracker;

/* Adds its event to the writer. */
WaitTracker *wait_tracker_create(PerfDataSink *sink);

/* Writes what is left, up to the sink's time. */
void wait_tracker_finish(WaitTracker *tracker, GPtrArray *warnings);

/* A thread that was running before the recording began. */
void wait_tracker_adopt(WaitTracker *tracker, const Thread *thread);

void wait_tracker_sampled(WaitTracker *tracker, pid_t tid, const CallChain *chain);

/* With perf events: each record before the sink gets it, and a look after each drain. A look returns how long to
 * leave before the next. */
void wait_tracker_follow(WaitTracker *tracker, const PerfRecord *record);
double wait_tracker_look(WaitTracker *tracker);

/* Without them: the BlockedHandler of a roll call, and then the call for the roll call as a whole. */
void wait_tracker_blocked(void *context, Thread *thread, const TaskCall *call, char state);
void wait_tracker_tally(WaitTracker *tracker, double called_s);

/* Writes what is owed to a process's stacks, before an exec takes its mappings away. */
void wait_tracker_before_exec(WaitTracker *tracker, pid_t pid);
