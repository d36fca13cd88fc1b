/* What cpuwhy stat is asked to count. */
#pragma once

#include "count/target.h"
#include "model/run.h"

/* Lists are separated by commas. Zero or NULL is the default throughout. */
typedef struct {
    const char *events, *metrics;
    int detail; /* how often -d was given */
    int topdown_level;
    bool no_events;
    const char *tables;
    const char *privilege; /* "u" or "k", for the events that name none */

    char *const *command; /* NULL-terminated, and may be empty */
    const char *processes, *threads;
    bool all_cpus;
    const char *cpus, *cgroups;
    bool no_inherit;
    Breakdown breakdown;

    int repeats;
    const char *before, *after; /* for the shell, around each run and not counted */
    bool sync;                  /* before each run */
    bool no_multiplex, no_phases, simulate, estimate;
    int delay_ms, timeout_ms;
    int interval_ms, interval_count;
    /* Gets the counts of each interval, and the time from the start to its end. */
    void (*on_interval)(void *context, const Run *interval, double at_s);
    void *context;
} StatRequest;

static inline bool stat_counts_cpus(const StatRequest *request) {
    return request->all_cpus || request->cpus || request->cgroups;
}

static inline bool stat_counts_command(const StatRequest *request) {
    return !stat_counts_cpus(request) && !request->processes && !request->threads;
}

/* An estimate covers one whole run of a command. */
static inline bool stat_can_estimate(const StatRequest *request) {
    return stat_counts_command(request) && request->repeats <= 1 && !request->no_multiplex && !request->simulate &&
           !request->no_inherit && !request->interval_ms && !request->delay_ms && !request->timeout_ms;
}
