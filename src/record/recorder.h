/* Writes perf.data, by the best means that the machine allows. */
#pragma once

#include "count/target.h"
#include "linux/output.h"
#include "model/run.h"
#include "process/cpu_times.h"
#include "sampling/event_choice.h"
#include "sampling/ptrace/tracer_handle.h"

typedef struct {
    SamplingRequest sampling;
    bool off_cpu;
    bool keep_binaries; /* see record/build_id_cache.h */
    const Target *target;
    pid_t launched; /* the target, if it is cpuwhy's child and held before its exec; or 0 */
    Tracer tracer;  /* if it has been started */
} RecorderOptions;

typedef struct Recorder Recorder;

/* Prepares to sample and writes the header, or gives NULL. From now until it finishes it fills in run->capture. */
Recorder *recorder_create(const RecorderOptions *options, const Output *output, Run *run, GError **error);

/* Once any command has been released, and any delay is over. */
void recorder_begin(Recorder *recorder);

/* Does what is due. Returns false once nothing more can be written. */
bool recorder_work(Recorder *recorder);

/* Sleeps until more is due, a child changes state or a signal comes. */
void recorder_await(Recorder *recorder);

typedef struct {
    CpuTimes times;
    bool outlived; /* as in RecordedTotals */
} RecordedEnd;

/* Frees the recorder. Fails if any write did; the file then holds what was whole before that. `end` is NULL if it never
 * began. */
bool recorder_finish(Recorder *recorder, const RecordedEnd *end, GError **error);
