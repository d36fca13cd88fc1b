/* Figures for the whole run, from those of its loops. */
#pragma once

#include "diagnose/run/context.h"

/* From the loops whose pace was measured. A figure from a count of instructions takes its place. */
void estimate_ipc(Run *run);

/* Last-level misses for each 1,000 instructions, where those of the first level were simulated. */
void simulate_last_level(const Diagnosis *diagnosis, Run *run);
