/* Groups the instructions into loops, from the backward jumps that replays saw taken. */
#pragma once

#include "profile/aggregator.h"

struct LoopBody {
    CodeAddress start;
    uint64_t end; /* of the last instruction that jumps back */
    bool is_loop; /* or else the rest of a function */
    double laps;  /* backward jumps taken */
    double entries, iterations;
    GPtrArray *instructions; /* its own, and those of what it calls */
    double seconds;
    GArray *rates; /* instructions a second */
};

/* Once blame has been assigned: sets every instruction's loop, and returns the loops, the slowest first. */
GPtrArray *bodies_form(Aggregator *aggregator);

/* Whether the code lies in the range of the loop itself. */
bool body_holds(const LoopBody *body, CodeAddress code);

/* Keeps at most so many loops, of more than so much time, and makes one of all the rest. */
void bodies_pool_small(GPtrArray *bodies, double least_s, guint most);
