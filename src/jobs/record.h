/* cpuwhy record: sample a command, running processes or whole CPUs into perf.data. */
#pragma once

#include "model/run.h"
#include "sampling/event_choice.h"

/* Lists are separated by commas. With a command and one of the other targets, the command only says for how long. */
typedef struct {
    SamplingRequest sampling;
    bool off_cpu, no_cache, no_inherit;
    const char *output;
    char *const *command; /* NULL-terminated, and may be empty */
    const char *processes, *threads;
    bool all_cpus;
    const char *cpus;
} RecordRequest;

/* NULL on failure. `status` is as from wait(2); it is 0 with no command, and when the failure is cpuwhy's own. A
 * command that has started runs to its end whatever happens to the recording. */
Run *record_job(const RecordRequest *request, int *status, GError **error);
