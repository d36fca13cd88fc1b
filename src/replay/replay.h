/* Replays a copy of the program from a sample, and adds what it shows to the aggregator's instructions. */
#pragma once

#include "profile/aggregator.h"

typedef struct {
    InstructionStats *stats;
    uint32_t count;
} InstructionCount;

/* A replay whose speed in the real program was measured. */
typedef struct {
    double instructions_per_s;
    GArray *mix; /* InstructionCount */
} MeasuredRate;

typedef struct Replayer Replayer;

typedef struct {
    int64_t replays, steps;
    GPtrArray *rates;
    char *failure; /* why replays are not possible, or NULL */
} ReplayResults;

Replayer *replayer_create(Aggregator *aggregator, const Machine *machine, const Costs *costs);
void replayer_destroy(Replayer *replayer);
const ReplayResults *replayer_results(const Replayer *replayer);

/* The CPU time that the sandbox has used. */
double replayer_sandbox_s(const Replayer *replayer);

/* Starts the sandbox if need be, and returns whether there is one. */
bool replayer_ready(Replayer *replayer);

enum { MOST_REPLAY_STEPS = 200000 };

typedef struct {
    double seconds; /* for the copy to run; learning from it can take as long again */
    size_t usual_steps;
    size_t long_steps; /* now and then, to see a long inner loop come round again */
} ReplayLength;

/* The sample must be its thread's latest, and the fresher the better: the program moves on meanwhile. */
void replayer_run(Replayer *replayer, const Sample *sample, ReplayLength length);
