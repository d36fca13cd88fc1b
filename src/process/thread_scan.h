/* Finds a program's threads and new processes through /proc, and reads what each is doing, stopping none. */
#pragma once

#include "process/process_table.h"

/* For a thread that has run since the last roll call and is now blocked. The call's pc is 0 if it may not be read. */
typedef void (*BlockedHandler)(void *context, Thread *thread, const TaskCall *call, char state);

/* A thread that is still there has a `seen_s` of `now` or later. Those that have been gone a while are forgotten. */
void thread_scan(Program *program, double now, BlockedHandler on_blocked, void *context);
