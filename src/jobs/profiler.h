/* Samples, watches and replays a program, by the best means that the machine allows, and fills in the Run's profile. */
#pragma once

#include "model/run.h"
#include "process/cpu_times.h"
#include "sampling/ptrace/tracer_handle.h"

typedef struct {
    pid_t pid;
    GArray *threads; /* pid_t: all that there are to begin with */
    bool launched;   /* it is cpuwhy's child, held before its exec */
    bool delayed;    /* profiler_start will come later than that exec */
    Tracer tracer;   /* if it has been started */
    bool no_stop, no_call_tree;
    const char *focus;
    const Costs *costs; /* of the kind of core that it is expected to run on */
} ProfilerOptions;

typedef struct Profiler Profiler;

Profiler *profiler_create(const ProfilerOptions *options, const Machine *machine, GError **error);

/* Opens the window. */
void profiler_start(Profiler *profiler);

/* Does what is due, and sleeps until more is, a child changes state or a signal comes, for at most this long. Before
 * the window opens it only follows the program. */
void profiler_work(Profiler *profiler, double most_s);

/* Takes the last samples. */
void profiler_stop(Profiler *profiler);

/* Sets run->profile, and frees the profiler. */
void profiler_finish(Profiler *profiler, const CpuTimes *times, Run *run);
