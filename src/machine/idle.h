/* The states that idle CPUs enter. */
#pragma once

#include "machine/cpus.h"
#include "model/machine.h"

/* Sets the machine's idle_states and poll_only_cpus. */
void idle_read(Machine *machine, const Cpus *cpus);

/* The time that the CPUs have spent in the state of that index since boot, or NAN. */
double idle_time_s(const Cpus *cpus, guint state);
