/* Turns the aggregator into the Run's profile, keeping what matters and naming it. */
#pragma once

#include "model/run.h"
#include "profile/aggregator.h"
#include "replay/replay.h"

/* Samples are scaled so that they add up to the kernel's accounting. */
typedef struct {
    double user, kernel, brief;
    double idle, locked_out; /* for waits while no thread ran, and for locks while others did */
    double kernel_s;         /* of the processes that were sampled */
    bool kernel_sampled;     /* or else its time is shared out by sightings */
} Scales;

/* The profile's window and clock must be set. */
void summarise_loops(Aggregator *aggregator, const GPtrArray *rates, const Scales *scales, Profile *profile);
void summarise_places(Aggregator *aggregator, const Scales *scales, Profile *profile);
void summarise_activities(Aggregator *aggregator, const Scales *scales, Profile *profile);

/* Where the program hands out work, spins at barriers and waits for replies. */
void summarise_purposes(const Aggregator *aggregator, Profile *profile);

/* After the activities, and the Run's processes. */
void summarise_hot_paths(const Aggregator *aggregator, const Scales *scales, Run *run);

/* The instruction's place in the user's source, by way of a stack that was sampled in its function. */
Place *place_of_instruction(const InstructionStats *stats);

/* The instructions of a loop that diagnosis could blame. */
void summarise_sites(Aggregator *aggregator, const LoopBody *body, double iterations, const Scales *scales,
                     double least_s, Loop *loop);
