/* When to replay, and from which sample. Replays are cheap beside an idle CPU and dear without one, and teach most
 * while the hot code is still new. */
#pragma once

#include "replay/replay.h"

typedef struct ReplayScheduler ReplayScheduler;

ReplayScheduler *replay_scheduler_create(Replayer *replayer);
void replay_scheduler_destroy(ReplayScheduler *scheduler);

/* Each sample, with its instruction if that is code worth replaying. */
void replay_scheduler_offer(ReplayScheduler *scheduler, const Sample *sample, const InstructionStats *stats);

typedef struct {
    double age_s;  /* of the window */
    double user_s; /* sampled so far */
    int running;   /* threads */
    bool spare_cpu;
    bool by_ptrace; /* then no samples are taken during a replay */
    bool sparing;   /* the program is a service that was running, or a build of many processes */
    bool starved;   /* cpuwhy gets too little of a CPU to finish a replay */
} ReplayConditions;

/* Replays if that is due. Returns how soon it would like the next samples. */
double replay_scheduler_work(ReplayScheduler *scheduler, const ReplayConditions *conditions);

/* For a process whose last thread is ending. If it has left no chance to replay it, that is done now, from its files
 * and a sample's stack: enough for a loop that keeps its data in registers. */
void replay_scheduler_part(ReplayScheduler *scheduler, const Thread *last);

/* The core's clock, as measured after replays; NAN if there were none. */
double replay_scheduler_clock_hz(ReplayScheduler *scheduler);

/* It takes the window, which is traced before any sample. `misses_only` is as for replayer_run_verified. */
void replay_scheduler_offer_window(ReplayScheduler *scheduler, VerifiedWindow *window, bool misses_only);
