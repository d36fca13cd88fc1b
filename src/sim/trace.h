/* The steps of one replay, and the passes that learn from them. Each pass runs over all the steps, and adds to the
 * instructions what it sees from `warm` on. */
#pragma once

#include "model/costs.h"
#include "sim/instruction_stats.h"

enum {
    STEP_TAKEN = 1,   /* the next step is not the next instruction */
    STEP_GUESSED = 2, /* depends on vector registers that the sample lacked */
    STEP_DENORMAL = 4,
    STEP_GUESSED_ADDRESS = 8,
    STEP_MISPREDICTED = 16, /* set by the pass over branches */
    STEP_MISSED_L1 = 32,    /* and by that over caches */
};

typedef struct {
    InstructionStats *stats;
    uint64_t addresses[MAX_ACCESSES];
    unsigned flags;
} TraceStep;

typedef struct {
    TraceStep *steps;
    size_t count, warm;
    uint32_t number; /* of the replay, from 1 */
    bool verified;   /* the program provably took this path */
    double time_s;
    AddressRange (*mapping_at)(void *space, uint64_t address); /* empty if there is none */
    void *space;
} Trace;

/* Executions, predecessors and callers, and the code's own footprint. */
void follow_flow(const Trace *trace, const Geometry *geometry);

typedef struct Predictor Predictor;
Predictor *predictor_create(void); /* free with g_free */
void predict_branches(const Trace *trace, Predictor *predictor);

typedef struct CacheModel CacheModel;
CacheModel *cache_model_create(const Geometry *geometry, const Costs *costs);
void cache_model_destroy(CacheModel *model);

/* Needs the pass over branches, as does the next. */
void simulate_caches(const Trace *trace, CacheModel *model);

void simulate_pipeline(const Trace *trace, const Costs *costs);

/* The access that an instruction is known by: for a push or call through memory, not the one to the stack. */
static inline const MemoryAccess *main_access(const InstructionStats *stats) {
    return &stats->instruction.accesses[0];
}

/* A bit for each byte of its first line that an access touches. */
static inline uint64_t byte_mask(uint64_t address, unsigned bytes) {
    return (bytes >= LINE_BYTES ? UINT64_MAX : (UINT64_C(1) << bytes) - 1) << address % LINE_BYTES;
}
