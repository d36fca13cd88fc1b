/* Chooses what to sample: what was asked for, or else the most precise that the machine offers, stepping down. */
#pragma once

#include "count/event.h"
#include "model/capture.h"

/* Zero or NULL is the default throughout. */
typedef struct {
    const char *events;
    int64_t frequency, period;
    StackMethod stacks;
    int stack_bytes; /* copied with each sample, for STACKS_DWARF */
    bool branches, data;
    bool only_user, only_kernel;
    bool switches; /* the kernel's records of them go in the file too */
    size_t ring_bytes;
    double delay_s;
} SamplingRequest;

/* Events whose attributes the kernel has accepted; or, if the Capture's method is ptrace, one timer that it has not.
 * Describes them in the Capture, and warns of whatever was asked for and is not to be had. NULL on failure. */
GPtrArray *sampling_choose(Pmus *pmus, const SamplingRequest *request, Capture *capture, GPtrArray *warnings,
                           GError **error);

/* The index of the event that leads this one's group, or -1. */
int sampling_leader(const GPtrArray *events, guint index);

/* A core type's events, and a shared device's, open on only some CPUs. */
bool sampling_fits_cpu(const Event *event, int cpu);
