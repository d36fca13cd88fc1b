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
    bool attached;
} ReplayConditions;

/* Replays if that is due. Returns how soon it would like the next samples. */
double replay_scheduler_work(ReplayScheduler *scheduler, const ReplayConditions *conditions);

/* The core's clock, as measured after replays; NAN if there were none. */
double replay_scheduler_clock_hz(ReplayScheduler *scheduler);
