/* Groups the spots into loops, from the backward jumps that replays saw taken. */
#pragma once

#include "profile/aggregator.h"

struct Nest {
    CodeAddress start;
    uint64_t end; /* of the last instruction that jumps back */
    bool is_loop; /* or else the rest of a function */
    double laps;  /* backward jumps taken */
    double entries, iterations;
    GPtrArray *spots; /* its own, and those of what it calls */
    double seconds;
    GArray *paces; /* instructions a second */
};

/* Once blame has been assigned: sets every spot's nest, and returns the nests, the slowest first. */
GPtrArray *nests_form(Ledger *ledger);

/* Whether the code lies in the range of the loop itself. */
bool nest_holds(const Nest *nest, CodeAddress code);

/* Keeps at most so many nests, of more than so much time, and makes one of all the rest. */
void nests_pool_small(GPtrArray *nests, double least_s, guint most);
