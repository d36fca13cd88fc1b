/* How often to sample and to look at waits, so that a short run has samples enough and no run is slowed much. */
#pragma once

#include "offcpu/wait_tracker.h"
#include "sampling/sampler.h"

typedef struct {
    int cpus;      /* that cpuwhy may use */
    bool attached; /* to a process that was running: it may well be a service */
    double start_s;
    bool every_wait; /* as in CollectorOptions */

    bool needs_deep_stacks;
    double still_share; /* of recent samples, that were of a runtime which has to be read while it stands still */
    bool holding;       /* such a thread waits while cpuwhy reads it */
    double held_s;      /* for so long in all */
    bool calm;          /* threads run, and none has blocked lately */
    double running;     /* threads, lately */
    double switches_per_s;
    double rated_s;               /* when that was worked out, */
    int64_t switches;             /* and from what total */
    bool machine_is_full;         /* with a service's clients or other work; judged only if attached */
    double unused_s, unused_at_s; /* CPU time that was idle or cpuwhy's own, so far; and when that was read */
    double updated_s;
    double credit_s; /* of the time that sampling may take from the program */
    Pace pace;
} Pacer;

void pacer_note_sample(Pacer *pacer, const Sample *sample, const StackWalk *walk);

/* For CPU time that cpuwhy has spent. */
void pacer_charge(Pacer *pacer, double seconds);

/* Sets the sampler's pace and wishes. */
void pacer_update(Pacer *pacer, const Concurrency *concurrency, Sampler *sampler);

/* Whether cpuwhy's own work takes nothing from the program. */
bool pacer_has_spare_cpu(const Pacer *pacer);

/* Its threads block thousands of times a second, and leave no CPU spare. */
bool pacer_is_switching(const Pacer *pacer);

/* So many threads want a CPU that cpuwhy gets only a sliver of one. */
bool pacer_is_crowded(const Pacer *pacer);

/* Waking only to look would take the program's CPU, with no wait to see. */
bool pacer_looks_in_passing(const Pacer *pacer, const Sampler *sampler);

/* How long to leave before the next look at the threads, after one that took this much CPU time. */
double pacer_look_interval_s(const Pacer *pacer, const Sampler *sampler, double cost_s);
