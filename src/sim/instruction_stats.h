/* Everything learnt about one instruction while the program runs. Counts come from the second half of each replay: the
 * first half only warms the simulated caches and predictor. */
#pragma once

#include "arch/instruction.h"
#include "model/code_address.h"
#include "model/loop.h"
#include "model/timeline.h"

typedef struct InstructionStats InstructionStats;
typedef struct Stack Stack;
typedef struct LoopBody LoopBody;

/* The few instructions that were seen most often in some role. */
enum { TOP_K = 3 };
typedef struct {
    InstructionStats *instructions[TOP_K];
    uint32_t counts[TOP_K];
} TopK;

void top_k_add(TopK *top_k, InstructionStats *stats);
InstructionStats *top_k_leader(const TopK *top_k);
double top_k_share(const TopK *top_k, int place);

typedef struct {
    uint32_t count, members, once, twice;
    uint32_t meetings, last_meeting; /* replays that met a member again, and the latest of them */
} Frequencies;

/* A set that is only ever seen in part; see sim/working_set.h. */
typedef struct {
    Frequencies now, fullest; /* in this epoch, and in the best of those before */
    uint32_t in_replay, most_in_replay;
    uint32_t replay, epoch;
} WorkingSet;

typedef struct {
    uint64_t last, low, high;
    uint32_t count, turns;
    float log_jumps;
    bool falling;
} SampledAccesses;

typedef struct {
    uint64_t start, end;
} AddressRange;

/* The addresses that one thread's strided stores have covered. */
typedef struct {
    pid_t tid;
    uint64_t low, high;
} StridedRange;

typedef struct {
    SampledAccesses sampled;
    uint64_t last_address, low, high;
    AddressRange mapping; /* that holds those; empty if none is known */
    int64_t last_step, stride;
    int32_t stride_votes, mapping_votes;
    uint32_t replay, last_depth;
    uint32_t strided, first_touches, repeats, foreseeable, chained, guessed, page_changes, line_splits, page_splits;
    uint32_t failed_forwards, stored_bytes, aliased, lines_fetched, used_bytes, shared, pages_placed, pages_remote;
    uint32_t store_distance, same_distances; /* in steps, from the store that it last loaded; and how often in a row */
    uint32_t refills;                        /* non-temporal stores to a line that an earlier one had begun */
    float log_reuse, log_crowded, overlap, open_lines; /* sums */
    float huge_share;
    double described_s; /* when `data` and `huge_share` were last looked up */
    const char *data;
    WorkingSet lines, pages;
    uint32_t shared_replay;
    Sharing *sharing;
    StridedRange ranges[2]; /* the latest first */
} AccessTally;

typedef struct {
    uint32_t taken, mispredicted, guessed, on_changing_data, target_count;
    TopK targets;
    float landing_s, lesser_side_s, landing_executions;
} BranchTally;

typedef struct {
    double seconds;
    size_t samples;
    Buckets timeline;
    Stack *stack; /* the heaviest that it was sampled with */
} SampledTime;

struct InstructionStats {
    CodeAddress code;
    Instruction instruction; /* of length 0 until a replay reaches it */
    uint32_t executions, verified_executions, replays, last_replay, denormals, code_misses, spins, code_lines,
        jump_sites, last_jump_replay;
    float cycles[LIMIT_COUNT];
    float charged_s; /* its own samples moved away, and those that follow it moved here */
    float held_s, rival_mispredicts;
    TopK before;
    InstructionStats *caller; /* by majority */
    int32_t caller_votes;
    bool timed;
    SampledTime *time; /* this and the next two are NULL until needed */
    AccessTally *access;
    BranchTally *branch;
    LoopBody *body;
};

/* A set of them, by address. */
GHashTable *instruction_table_create(void);

static inline InstructionStats *instruction_find(GHashTable *table, CodeAddress code) {
    return g_hash_table_lookup(table, &code);
}

/* Adds the instruction if need be; NULL when the table is full. Samples may fill it further than replays. */
InstructionStats *instruction_add(GHashTable *table, CodeAddress code, bool sampled);

static inline double instruction_seconds(const InstructionStats *stats) {
    return stats && stats->time ? stats->time->seconds : 0;
}

/* Boyer and Moore's vote, which finds a majority in one pass. Returns whether the newcomer takes the lead. */
static inline bool vote(int32_t *votes, bool for_leader) {
    *votes += for_leader ? 1 : -1;
    if (*votes >= 0) return false;
    *votes = 1;
    return true;
}
