/* A sample's registers still hold the address of the load that it waited for. Unlike a replay, they cannot be led
 * astray by memory that has moved on, and they are drawn from the slow executions, over the whole run. */
#pragma once

#include "sim/instruction_stats.h"

void note_sampled_access(InstructionStats *stats, const Registers *registers);

/* How much data the slow executions jump about in; 0 if they are too few, or move steadily through memory. */
double sampled_reach_bytes(const SampledAccesses *sampled);

/* And how much they sweep through, if they do move steadily. */
double sampled_sweep_bytes(const SampledAccesses *sampled);

/* A jump from one mapping to another is no distance within the data, and data that outgrows a mapping is not in it. */
void access_fit_to_mapping(const AccessTally *tally, Access *access);
