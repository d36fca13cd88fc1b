/* One interface to both ways of sampling: perf events, which never stop the program, or else ptrace stops. */
#pragma once

#include "linux/cpu_set.h"
#include "model/profile.h"
#include "sampling/ptrace/tracer_handle.h"
#include "sampling/sample.h"

typedef struct {
    Method method;
    GArray *threads;  /* pid_t; -1 stands for everything on `cpus` */
    const Cpus *cpus; /* or NULL for all */
    bool launched;    /* the one thread is cpuwhy's child, held before its exec */
    bool delayed;     /* even so, sampling is to begin only with sampler_start */
    bool inherit;     /* follow the threads and processes that they start */

    GPtrArray *events; /* Event: as from sampling_choose; or NULL for a timer whose rate follows the Pace */
    bool deep_stacks;  /* even at that timer's fastest */
    bool switches;     /* follow context switches, where that can be done */
    bool data_mappings;
    size_t ring_bytes; /* of the kernel's buffer for each CPU, a power of two; or 0 */

    /* While `wants_still`, the one of `events` gives way to a twin that wakes cpuwhy for each sample. */
    bool with_twin;
    bool keeps_rate; /* or else the twin has the medium Pace's */
    Tracer tracer;   /* one that is the program's parent already; the sampler takes it */
} SamplerOptions;

/* Short runs need many samples a second; long runs, and programs that leave cpuwhy no CPU, need a low cost. In a crowd
 * of short-lived threads each must still be caught, and the samples must wait for cpuwhy, so they have little stack. */
typedef enum { PACE_FAST, PACE_MEDIUM, PACE_SLOW, PACE_CROWD, PACES } Pace;

typedef struct Sampler Sampler;

typedef struct {
    void (*start)(Sampler *sampler);

    /* Gives the Program its records and the handler its samples, in order of time. Returns when more will be due. */
    double (*work)(Sampler *sampler);

    /* Takes the last of them. */
    void (*finish)(Sampler *sampler);
    void (*destroy)(Sampler *sampler);
} SamplerKind;

struct Sampler {
    const SamplerKind *kind;
    SamplerOptions options;
    Program *program;
    SampleHandler handle;
    void *context;

    /* Set by the caller, and heeded from the next call to `work`. */
    Pace pace;
    bool wants_still;    /* cpuwhy is on the CPU of a thread that had best not run on before its sample is handled */
    bool wants_prompt;   /* samples had best be handled at once */
    bool wants_switches; /* once cleared, it stays so */

    /* Set by the sampler. */
    GArray *alarms;      /* struct pollfd: when one is readable, `work` is due */
    bool must_be_prompt; /* a thread waits for that, or a buffer would overflow */
    bool sends_records;  /* of mappings, forks, execs and exits; if not, thread_scan must find them */
    bool sends_switches;
    bool sees_kernel;
    int slowed_hz; /* the twin's rate, once it has been used at a lower one than was asked for; or 0 */
    pid_t helper;  /* a process that works for it, or 0 */
    int64_t lost, throttles;
    const char *obstacle; /* why some threads were left out, or NULL; interned */
};

/* `base` has the options and the next three members. NULL on failure; `refused` then says whether it is that perf
 * events are not to be had at all. */
Sampler *perf_sampler_open(const Sampler *base, bool *refused, GError **error);
Sampler *ptrace_sampler_open(const Sampler *base, GError **error);
Sampler *null_sampler_open(const Sampler *base);
