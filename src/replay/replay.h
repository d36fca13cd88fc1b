/* Replays a copy of the program from a sample, and adds what it shows to a table of instructions. */
#pragma once

#include "model/costs.h"
#include "replay/simulated_misses.h"
#include "replay/window.h"
#include "sampling/sample.h"
#include "sim/instruction_stats.h"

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
    int64_t replays, verified, steps;
    MissTally misses;
    GPtrArray *rates;
    char *failure; /* why replays are not possible, or NULL */
} ReplayResults;

/* All of it outlives the Replayer. */
typedef struct {
    Program *program;
    GHashTable *instructions;
    const Machine *machine;
    const Costs *costs;

    /* For a replay that ends at a system call: the registers and the stack as just after its instruction. */
    void (*on_call)(void *context, Thread *thread, const Registers *registers, const uint8_t *stack,
                    size_t stack_bytes);
    void *context;
} ReplaySetup;

Replayer *replayer_create(const ReplaySetup *setup);
void replayer_destroy(Replayer *replayer);

/* Ends its sandbox, and keeps the results. */
void replayer_stop(Replayer *replayer);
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
void replayer_run(Replayer *replayer, pid_t tid, const Sample *sample, ReplayLength length);

/* Traces the start of a window. With `misses_only` the table of instructions is left as it is. */
void replayer_run_verified(Replayer *replayer, const VerifiedWindow *window, ReplayLength length, bool misses_only);
