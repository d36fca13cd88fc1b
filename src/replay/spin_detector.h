/* Nobody releases a lock in a copy, so a replay that waits for one goes round for ever with nothing changing. */
#pragma once

#include "arch/stepper.h"

typedef struct {
    uint64_t pc, general[MAX_REGISTERS];
    unsigned steps; /* since it was at that pc */
    unsigned laps, lap_steps;
} SpinWatch;

/* Whether the replay has now made enough idle laps, each of `lap_steps`. The watch starts as zeroes. */
bool spin_watch_step(SpinWatch *watch, const Step *step);
