/* Samples, watches and replays a program, by the best means that the machine allows, and fills in the Run's profile. */
#pragma once

#include "model/run.h"
#include "profile/scaling.h"

typedef struct {
    pid_t pid;
    bool launched; /* it is cpuwhy's child, held before its exec */
    bool delayed;  /* profiler_start will come later than that exec */
    bool no_stop, no_call_tree;
    const char *focus;
} ProfilerOptions;

typedef struct Profiler Profiler;

Profiler *profiler_create(const ProfilerOptions *options, const Machine *machine);

/* Opens the window. */
void profiler_start(Profiler *profiler);

/* Does what is due, and returns how long to wait before the next call. A tracee's stop must end that wait early. Before
 * the window opens it only follows the program. */
double profiler_work(Profiler *profiler);

/* Whether a thread has been asked to stop and has yet to be released. */
bool profiler_holds_threads(const Profiler *profiler);

/* Releases those that have stopped, and returns whether any is left. */
bool profiler_release(Profiler *profiler);

/* Sets run->profile, and frees the profiler. */
void profiler_finish(Profiler *profiler, const CpuTimes *times, Run *run);
void profiler_destroy(Profiler *profiler);
