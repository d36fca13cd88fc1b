/* Records time off the CPU, as samples of an event of its own, with no privilege and no stop. */
#pragma once

#include "record/perf_data_sink.h"
#include "sampling/callchain.h"

typedef struct WaitWatch WaitWatch;

/* Adds its event to the writer. */
WaitWatch *wait_watch_create(Transcript *transcript);

/* Writes what is left, up to the transcript's time. */
void wait_watch_finish(WaitWatch *watch, GPtrArray *warnings);

/* A thread that was running before the recording began. */
void wait_watch_adopt(WaitWatch *watch, const Thread *thread);

void wait_watch_sampled(WaitWatch *watch, pid_t tid, const Chain *chain);

/* With perf events: each record before the transcript gets it, and a look after each drain. A look returns how long to
 * leave before the next. */
void wait_watch_follow(WaitWatch *watch, const PerfRecord *record);
double wait_watch_look(WaitWatch *watch);

/* Without them: the BlockedHandler of a roll call, and then the call for the roll call as a whole. */
void wait_watch_blocked(void *context, Thread *thread, const TaskCall *call, char state);
void wait_watch_tally(WaitWatch *watch, double called_s);

/* Writes what is owed to a process's stacks, before an exec takes its mappings away. */
void wait_watch_before_exec(WaitWatch *watch, pid_t pid);
