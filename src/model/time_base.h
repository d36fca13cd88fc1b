/* How much of a profiled run there is to judge. */
#pragma once

#include "model/run.h"

/* Runs shorter than this have too few samples to judge. */
#define SHORTEST_RUN_S 0.1

bool is_too_short(const Run *run);

/* Whether it is a service that had next to no work. */
bool is_idle(const Run *run);

/* Time for which the program was ready to run and had no CPU. Queueing behind its own threads on a machine that it
 * fills is left out: nothing could have run them sooner. */
typedef struct {
    double total_s;
    double throttled_s, stolen_s; /* parts of that */
} Starvation;

Starvation starvation_of(const Run *run);

/* The time that findings are shares of: on a CPU, blocked, and starved. */
double judged_seconds(const Run *run);
