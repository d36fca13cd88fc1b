#include "profile/skid.h"

#define SUSPECTED_RATE 0.15 /* of mispredicts where outcomes are unknown; only to share samples between branches */
#define NEAR_MISS_CYCLES 4
#define FAR_MISS_CYCLES 100

enum { LANDING_STEPS = 3 };

bool is_fused_load(const Instruction *instruction, const Instruction *next) {
    return instruction->operation == OP_SIMPLE && instruction->access_count && !instruction->accesses[0].stores &&
           (instruction->writes & SLOT(FLAGS_SLOT)) && next->operation == OP_BRANCH;
}

double suspected_mispredicts(const InstructionStats *stats) {
    const BranchTally *branch = stats->branch;
    if (!branch) return 0;
    const bool goes_both_ways = branch->taken > 0 && branch->taken < stats->executions;
    const double unknown = MAX(branch->guessed, goes_both_ways ? branch->on_changing_data : 0);
    return ratio(fmax(branch->mispredicted, SUSPECTED_RATE * unknown), stats->executions);
}

static InstructionStats *stats_at(const Aggregator *aggregator, const InstructionStats *from, int64_t distance) {
    return instruction_find(aggregator->instructions, (CodeAddress){from->code.module, from->code.offset + distance});
}

/* The next instruction on the likelier path; NULL where that is not plain. */
static InstructionStats *next_stats(const Aggregator *aggregator, const InstructionStats *stats) {
    const Instruction *instruction = &stats->instruction;
    if (stats->branch) return top_k_leader(&stats->branch->targets);
    if (instruction->operation == OP_RETURN)
        return stats->caller ? stats_at(aggregator, stats->caller, stats->caller->instruction.length) : NULL;
    if (!instruction->length) return NULL;
    const bool jumps = instruction->operation == OP_JUMP || instruction->operation == OP_CALL;
    return stats_at(aggregator, stats, jumps ? instruction->target : instruction->length);
}

static void add_path(const Aggregator *aggregator, InstructionStats *stats, GPtrArray *landing) {
    for (int steps = 0; stats && steps < LANDING_STEPS && !g_ptr_array_find(landing, stats, NULL);) {
        const Operation operation = stats->instruction.operation;
        steps += operation != OP_RETURN && operation != OP_JUMP && operation != OP_NOTHING; /* which retire at once */
        g_ptr_array_add(landing, stats);
        stats = next_stats(aggregator, stats);
    }
}

static GPtrArray *landing_of(const Aggregator *aggregator, const InstructionStats *branch,
                             GHashTable *indirect_targets) {
    GPtrArray *landing = g_ptr_array_new();
    const GPtrArray *targets = g_hash_table_lookup(indirect_targets, branch);
    for (guint i = 0; targets && i < targets->len; i++) add_path(aggregator, targets->pdata[i], landing);
    if (branch->instruction.indirect) return landing;
    add_path(aggregator, stats_at(aggregator, branch, branch->instruction.target), landing);
    add_path(aggregator, stats_at(aggregator, branch, branch->instruction.length), landing);
    return landing;
}

/* Roughly the cycles for which one execution holds up retirement. A rare way into a join can own most of its samples.
 */
static double likely_hold(const InstructionStats *stats) {
    const AccessTally *access = stats->access;
    const double misses = access ? access->first_touches + access->repeats : 0;
    const double far_misses =
        access ? access->first_touches * (1 - ratio(access->foreseeable, misses)) + access->shared : 0;
    return 0.5 + ratio(stats->cycles[LIMIT_HAZARDS] + NEAR_MISS_CYCLES * misses + FAR_MISS_CYCLES * far_misses,
                       stats->executions);
}

/* Fills in each way's part of a sample here, and returns how many ways there are. */
static int weigh_ways_in(const InstructionStats *stats, double parts[TOP_K]) {
    int ways = 0;
    double total = 0;
    for (; ways < TOP_K && stats->before.instructions[ways]; ways++)
        total += parts[ways] = stats->before.counts[ways] * likely_hold(stats->before.instructions[ways]);
    for (int way = 0; way < ways; way++) parts[way] /= total;
    return ways;
}

InstructionStats *likeliest_predecessor(const InstructionStats *stats) {
    double parts[TOP_K];
    const int ways = weigh_ways_in(stats, parts);
    int likeliest = 0;
    for (int way = 1; way < ways; way++)
        if (parts[way] > parts[likeliest]) likeliest = way;
    return stats->before.instructions[likeliest];
}

static void charge(InstructionStats *stats, double seconds) {
    stats->held_s += seconds;
    stats->charged_s += seconds;
}

static void blame_predecessors(InstructionStats *stats) {
    if (is_string_operation(&stats->instruction)) {
        charge(stats, instruction_seconds(stats));
        return;
    }
    double parts[TOP_K];
    const int ways = weigh_ways_in(stats, parts);
    if (!ways) stats->charged_s += instruction_seconds(stats);
    for (int way = 0; way < ways; way++)
        charge(stats->before.instructions[way], instruction_seconds(stats) * parts[way]);
}

static void note_indirect_target(InstructionStats *stats, GHashTable *indirect_targets) {
    for (int way = 0; way < TOP_K && stats->before.instructions[way]; way++) {
        InstructionStats *jump = stats->before.instructions[way];
        if (!jump->instruction.indirect || !jump->branch) continue;
        if (!g_hash_table_contains(indirect_targets, jump))
            g_hash_table_insert(indirect_targets, jump, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(indirect_targets, jump), stats);
        jump->branch->target_count++;
    }
}

/* A comparison and its branch retire as one, so no sample falls between them. */
static void blame_fused_loads(Aggregator *aggregator) {
    FOR_EACH_VALUE (InstructionStats, stats, aggregator->instructions) {
        const bool compares = stats->access && (stats->instruction.writes & SLOT(FLAGS_SLOT));
        const InstructionStats *next = compares ? next_stats(aggregator, stats) : NULL;
        if (next && next->instruction.operation == OP_BRANCH) stats->held_s += next->held_s;
    }
}

/* Samples on the first two instructions of one side. */
static double side_seconds(const Aggregator *aggregator, const InstructionStats *branch, int64_t distance) {
    const InstructionStats *first = stats_at(aggregator, branch, distance);
    const InstructionStats *second = first && !first->branch ? next_stats(aggregator, first) : NULL;
    const bool joins = second && second == stats_at(aggregator, branch, branch->instruction.target);
    return instruction_seconds(first) + (joins ? 0 : instruction_seconds(second));
}

/* Where several branches lead to one instruction, they share its samples by how often each is mispredicted. */
static void blame_branches(Aggregator *aggregator, GHashTable *indirect_targets) {
    for (int sharing_out = 0; sharing_out < 2; sharing_out++)
        FOR_EACH_VALUE (InstructionStats, branch, aggregator->instructions) {
            const double mispredicts = suspected_mispredicts(branch) * branch->executions;
            if (mispredicts <= 0) continue;
            branch->branch->lesser_side_s = fmin(side_seconds(aggregator, branch, branch->instruction.target),
                                                 side_seconds(aggregator, branch, branch->instruction.length));
            g_autoptr(GPtrArray) landing = landing_of(aggregator, branch, indirect_targets);
            FOR_EACH (InstructionStats, stats, landing) {
                const double part = sharing_out ? mispredicts / stats->rival_mispredicts : 0;
                stats->rival_mispredicts += sharing_out ? 0 : mispredicts;
                branch->branch->landing_s += part * instruction_seconds(stats);
                branch->branch->landing_executions += part * stats->executions;
            }
        }
}

void correct_skid(Aggregator *aggregator) {
    g_autoptr(GHashTable) indirect_targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH_VALUE (InstructionStats, stats, aggregator->instructions) {
        blame_predecessors(stats);
        note_indirect_target(stats, indirect_targets);
    }
    blame_fused_loads(aggregator);
    blame_branches(aggregator, indirect_targets);
}
