/* Turns the ledger into the Run's profile, keeping what matters and naming it. */
#pragma once

#include "replay/replay.h"

/* Samples are scaled so that they add up to the kernel's accounting. */
typedef struct {
    double user, kernel, blocked;
    bool kernel_sampled; /* or else its time is shared out by sightings */
} Scales;

/* The profile's window and clock must be set. */
void summarise_loops(Ledger *ledger, const GPtrArray *paces, const Scales *scales, Profile *profile);
void summarise_places(Ledger *ledger, const Scales *scales, Profile *profile);
void summarise_activities(Ledger *ledger, const Scales *scales, Profile *profile);

/* The instruction's place in the user's source, by way of a stack that was sampled in its function. */
Place *place_of_spot(const Spot *spot);

/* The instructions of a loop that diagnosis could blame. */
void summarise_sites(Ledger *ledger, const Nest *nest, double iterations, const Scales *scales, double least_s,
                     Loop *loop);
