/* Other programs' threads that are confined to some CPUs. When all of a thread's CPUs go offline the kernel lets it run
 * anywhere, and never narrows it again. Before Linux 6.2, any change to a cpuset's CPUs does so to all its threads. */
#pragma once

#include "model/machine.h"

typedef struct {
    int64_t process, thread;
    int64_t started; /* in ticks since boot; tells the thread from a later one with its id */
    char *cpus;
} PinnedThread;

extern const Schema pinned_thread_schema;

/* Adds to a list of PinnedThread. */
void pinned_threads_find(GPtrArray *threads);

/* Narrows each thread that has been widened since, and adds a Change that says so. One that has chosen other CPUs
 * keeps them. Call it once the CPUs are back online. */
void pinned_threads_restore(const GPtrArray *threads, GPtrArray *changes);
