/* The sampled instruction is innocent: a timer's interrupt is taken once the instruction that held up retirement is
 * done, and after a mispredict it is taken a few instructions down the right path. */
#pragma once

#include "profile/aggregator.h"

/* Moves each sample's time back, along the edges that replays saw, into held_s and landing_s. */
void correct_skid(Aggregator *aggregator);

/* The instruction that a sample here most likely waited for, as far as replays have shown; or NULL. */
InstructionStats *likeliest_predecessor(const InstructionStats *stats);

/* The share of a branch's executions that may have been mispredicted: as simulated, or more where the replay could not
 * know the outcomes. */
double suspected_mispredicts(const InstructionStats *stats);

/* Whether it compares with memory and retires as one with the branch that follows, so that its samples come after both.
 */
bool is_fused_load(const Instruction *instruction, const Instruction *next);
