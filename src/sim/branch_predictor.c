/* A branch that flips is not a branch that is mispredicted. So the branches go through a predictor of the kind that
 * cores have: tables looked up by ever longer histories of taken branches, where the longest that has been right before
 * decides. It learns across replays. */
#include "sim/trace.h"

enum { TABLES = 5, TABLE_BITS = 14, LONGEST_HISTORY = 256, SURE = 3, RECENT_STORES = 4096 };
#define HISTORY_BASE UINT64_C(0x9e3779b97f4a7c15)

static const int history_lengths[TABLES] = {0, 6, 20, 64, 192};

typedef struct {
    uint32_t outcome;
    uint16_t tag;
    uint8_t confidence;
} Prediction;

struct Predictor {
    Prediction tables[TABLES][1 << TABLE_BITS];
    uint64_t hashes[TABLES], oldest_weight[TABLES];
    uint64_t path[LONGEST_HISTORY];
    unsigned path_end;
};

Predictor *predictor_create(void) {
    Predictor *predictor = g_new0(Predictor, 1);
    for (int table = 0; table < TABLES; table++) {
        predictor->oldest_weight[table] = 1;
        for (int i = 0; i < history_lengths[table]; i++) predictor->oldest_weight[table] *= HISTORY_BASE;
    }
    return predictor;
}

static void extend_history(Predictor *predictor, uint64_t jump) {
    for (int table = 1; table < TABLES; table++) {
        const uint64_t leaving = predictor->path[(predictor->path_end - history_lengths[table]) % LONGEST_HISTORY];
        predictor->hashes[table] =
            predictor->hashes[table] * HISTORY_BASE + jump - leaving * predictor->oldest_weight[table];
    }
    predictor->path[predictor->path_end++ % LONGEST_HISTORY] = jump;
}

static void train(Prediction *entry, uint32_t outcome) {
    if (entry->outcome == outcome)
        entry->confidence = MIN(entry->confidence + 1, SURE);
    else if (entry->confidence)
        entry->confidence--;
    else
        entry->outcome = outcome;
}

/* A branch never seen before is given the benefit of the doubt: the real predictor has long known it. */
static bool is_mispredicted(Predictor *predictor, const InstructionStats *branch, uint32_t outcome) {
    Prediction *entries[TABLES];
    uint16_t tags[TABLES];
    uint32_t predicted = outcome;
    for (int table = 0; table < TABLES; table++) {
        const uint64_t hash = (predictor->hashes[table] ^ (uintptr_t)branch) * HISTORY_BASE;
        entries[table] = &predictor->tables[table][hash >> (64 - TABLE_BITS)];
        tags[table] = hash >> 32;
        if (entries[table]->tag == tags[table] && (table == 0 || entries[table]->confidence))
            predicted = entries[table]->outcome;
    }
    for (int table = 0; table < TABLES; table++) {
        if (entries[table]->tag == tags[table])
            train(entries[table], outcome);
        else if (table == 0 || predicted != outcome)
            *entries[table] = (Prediction){.outcome = outcome, .tag = tags[table]};
    }
    return predicted != outcome;
}

/* A replay reads memory after the program has moved on, so where the program rewrites its input, as a sort does, the
 * copy may find the work done and its branches tame. This follows which values come from such memory. */
typedef struct {
    uint64_t slots;
    uint64_t written_lines[RECENT_STORES];
} Rewritten;

static bool reads_rewritten(Rewritten *rewritten, const TraceStep *step) {
    const Instruction *instruction = &step->stats->instruction;
    bool tainted = instruction->reads & rewritten->slots;
    for (int i = 0; i < instruction->access_count; i++) {
        const MemoryAccess *access = &instruction->accesses[i];
        const uint64_t line = step->addresses[i] / LINE_BYTES;
        if (access->base == register_roles.stack_pointer || access->from_pc) continue;
        tainted |= access->loads && rewritten->written_lines[line % RECENT_STORES] == line;
        if (access->stores) rewritten->written_lines[line % RECENT_STORES] = line;
    }
    rewritten->slots = tainted ? rewritten->slots | instruction->writes : rewritten->slots & ~instruction->writes;
    return tainted;
}

static void tally_branch(const TraceStep *step, bool on_changing_data) {
    if (!step->stats->branch) step->stats->branch = g_new0(BranchTally, 1);
    BranchTally *tally = step->stats->branch;
    tally->taken += (step->flags & STEP_TAKEN) != 0;
    tally->mispredicted += (step->flags & STEP_MISPREDICTED) != 0;
    tally->guessed += (step->flags & STEP_GUESSED) != 0;
    tally->on_changing_data += on_changing_data;
    top_k_add(&tally->targets, step[1].stats);
}

void predict_branches(const Trace *trace, Predictor *predictor) {
    g_autofree Rewritten *rewritten = g_new0(Rewritten, 1);
    for (size_t i = 0; i + 1 < trace->count; i++) {
        TraceStep *step = &trace->steps[i];
        const bool on_changing_data = reads_rewritten(rewritten, step);
        const uint32_t outcome = (uintptr_t)step[1].stats >> 4;
        if (step->stats->instruction.operation == OP_BRANCH || step->stats->instruction.indirect) {
            if (is_mispredicted(predictor, step->stats, outcome) && !(step->flags & STEP_GUESSED))
                step->flags |= STEP_MISPREDICTED;
            if (i >= trace->warm) tally_branch(step, on_changing_data && !trace->verified);
        }
        if (step->flags & STEP_TAKEN) extend_history(predictor, (uintptr_t)step->stats * 31 + outcome);
    }
}
