/* Looks at every thread through /proc, stopping none: who runs, who waits for a CPU, and who is blocked in what. */
#pragma once

#include "profile/aggregator.h"

typedef struct {
    int cpus;                /* that the program may use */
    double looked_s;         /* when */
    int running, locked_out; /* threads, at that look */
    double blocked_s, parallel_s, serial_s;
} Watch;

/* Finds the threads, and takes their times so far as the starting point. */
void watch_begin(Watch *watch, Aggregator *aggregator, bool from_birth);

/* Looks again, and counts the time since the last look as spent the way that things are now. */
void watch_look(Watch *watch, Aggregator *aggregator);
