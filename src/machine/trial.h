/* Measuring what this machine does to a thread that only wants to run. */
#pragma once

#include "model/machine.h"

typedef struct {
    double clock_hz, nops_per_cycle;
} CoreReading;

/* The state of the core under the calling thread, from the best of a few probes: about half a millisecond. */
CoreReading trial_read_core(void);

/* Spins on one CPU for that long, and sets the machine's `trial` and `during`. Without a CPU to pin to, does nothing.
 */
void trial_run(Machine *machine, double seconds);
