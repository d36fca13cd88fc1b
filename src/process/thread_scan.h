/* Reads what each of a program's threads is doing from /proc, stopping none. Where the kernel sends no records, it also
 * makes those of forks, execs, names and exits from what has changed. */
#pragma once

#include "process/process_table.h"

typedef struct {
    double time_s; /* 0 before the first */
    TaskSchedule schedule;
    bool moved;    /* it has run since the poll before; only then are the next two read again */
    TaskCall call; /* its pc is 0 if it may not be read */
    TaskStatus status;
} ThreadPoll;

/* The latest. */
const ThreadPoll *thread_poll(Thread *thread);

typedef struct {
    bool finds_changes; /* no records come from the kernel */
    bool inherit;       /* new threads and processes count among the changes */
    int most_running;   /* once it has found this many, the rest are left for the next scan */
    void (*on_poll)(void *context, Thread *thread, const ThreadPoll *poll);
    void *context;
} ThreadScan;

void thread_scan(Program *program, const ThreadScan *scan);

/* Adds a thread that was running already, with its name and its process's mappings. NULL if it has ended. */
Thread *program_adopt(Program *program, pid_t tid);
