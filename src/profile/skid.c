#include "profile/skid.h"

#define UNKNOWN_RATE 0.15 /* of mispredicts, assumed of a branch whose outcomes are unknown */
#define NEAR_MISS_CYCLES 4
#define FAR_MISS_CYCLES 100

enum { LANDING_STEPS = 3 };

bool is_string_operation(const Instruction *instruction) {
    return instruction->operation == OP_MICROCODED && instruction->accesses[0].stores;
}

bool is_fused_load(const Instruction *instruction, const Instruction *next) {
    return instruction->operation == OP_SIMPLE && instruction->access_count && !instruction->accesses[0].stores &&
           (instruction->writes & SLOT(FLAGS_SLOT)) && next->operation == OP_BRANCH;
}

double suspected_mispredicts(const Spot *spot) {
    const BranchTally *branch = spot->branch;
    if (!branch) return 0;
    const bool goes_both_ways = branch->taken > 0 && branch->taken < spot->executions;
    const double unknown = MAX(branch->guessed, goes_both_ways ? branch->on_changing_data : 0);
    return ratio(fmax(branch->mispredicted, UNKNOWN_RATE * unknown), spot->executions);
}

static Spot *spot_at(const Ledger *ledger, const Spot *from, int64_t distance) {
    return ledger_find_spot(ledger, (CodeAddress){from->code.module, from->code.offset + distance});
}

/* The next instruction on the likelier path; NULL where that is not plain. */
static Spot *next_spot(const Ledger *ledger, const Spot *spot) {
    const Instruction *instruction = &spot->instruction;
    if (spot->branch) return favourites_leader(&spot->branch->targets);
    if (instruction->operation == OP_RETURN)
        return spot->caller ? spot_at(ledger, spot->caller, spot->caller->instruction.length) : NULL;
    if (!instruction->length) return NULL;
    const bool jumps = instruction->operation == OP_JUMP || instruction->operation == OP_CALL;
    return spot_at(ledger, spot, jumps ? instruction->target : instruction->length);
}

static void add_path(const Ledger *ledger, Spot *spot, GPtrArray *landing) {
    for (int steps = 0; spot && steps < LANDING_STEPS && !g_ptr_array_find(landing, spot, NULL);) {
        const Operation operation = spot->instruction.operation;
        steps += operation != OP_RETURN && operation != OP_JUMP && operation != OP_NOTHING; /* which retire at once */
        g_ptr_array_add(landing, spot);
        spot = next_spot(ledger, spot);
    }
}

static GPtrArray *landing_of(const Ledger *ledger, const Spot *branch, GHashTable *indirect_targets) {
    GPtrArray *landing = g_ptr_array_new();
    const GPtrArray *targets = g_hash_table_lookup(indirect_targets, branch);
    for (guint i = 0; targets && i < targets->len; i++) add_path(ledger, targets->pdata[i], landing);
    if (branch->instruction.indirect) return landing;
    add_path(ledger, spot_at(ledger, branch, branch->instruction.target), landing);
    add_path(ledger, spot_at(ledger, branch, branch->instruction.length), landing);
    return landing;
}

/* Roughly the cycles for which one execution holds up retirement. A rare way into a join can own most of its samples.
 */
static double likely_hold(const Spot *spot) {
    const AccessTally *access = spot->access;
    const double misses = access ? access->first_touches + access->repeats : 0;
    const double far_misses =
        access ? access->first_touches * (1 - ratio(access->foreseeable, misses)) + access->shared : 0;
    return 0.5 + ratio(spot->cycles[LIMIT_HAZARDS] + NEAR_MISS_CYCLES * misses + FAR_MISS_CYCLES * far_misses,
                       spot->executions);
}

/* Fills in each way's part of a sample here, and returns how many ways there are. */
static int weigh_ways_in(const Spot *spot, double parts[FAVOURITES]) {
    int ways = 0;
    double total = 0;
    for (; ways < FAVOURITES && spot->before.spots[ways]; ways++)
        total += parts[ways] = spot->before.counts[ways] * likely_hold(spot->before.spots[ways]);
    for (int way = 0; way < ways; way++) parts[way] /= total;
    return ways;
}

Spot *likeliest_predecessor(const Spot *spot) {
    double parts[FAVOURITES];
    const int ways = weigh_ways_in(spot, parts);
    int likeliest = 0;
    for (int way = 1; way < ways; way++)
        if (parts[way] > parts[likeliest]) likeliest = way;
    return spot->before.spots[likeliest];
}

static void charge(Spot *spot, double seconds) {
    spot->held_s += seconds;
    spot->charged_s += seconds;
}

static void blame_predecessors(Spot *spot) {
    if (is_string_operation(&spot->instruction)) {
        charge(spot, spot_seconds(spot));
        return;
    }
    double parts[FAVOURITES];
    const int ways = weigh_ways_in(spot, parts);
    if (!ways) spot->charged_s += spot_seconds(spot);
    for (int way = 0; way < ways; way++) charge(spot->before.spots[way], spot_seconds(spot) * parts[way]);
}

static void note_indirect_target(Spot *spot, GHashTable *indirect_targets) {
    for (int way = 0; way < FAVOURITES && spot->before.spots[way]; way++) {
        Spot *jump = spot->before.spots[way];
        if (!jump->instruction.indirect || !jump->branch) continue;
        if (!g_hash_table_contains(indirect_targets, jump))
            g_hash_table_insert(indirect_targets, jump, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(indirect_targets, jump), spot);
        jump->branch->target_count++;
    }
}

/* A comparison and its branch retire as one, so no sample falls between them. */
static void blame_fused_loads(Ledger *ledger) {
    FOR_EACH_VALUE (Spot, spot, ledger->spots) {
        const bool compares = spot->access && (spot->instruction.writes & SLOT(FLAGS_SLOT));
        const Spot *next = compares ? next_spot(ledger, spot) : NULL;
        if (next && next->instruction.operation == OP_BRANCH) spot->held_s += next->held_s;
    }
}

/* Samples on the first two instructions of one side. */
static double side_seconds(const Ledger *ledger, const Spot *branch, int64_t distance) {
    const Spot *first = spot_at(ledger, branch, distance);
    const Spot *second = first && !first->branch ? next_spot(ledger, first) : NULL;
    const bool joins = second && second == spot_at(ledger, branch, branch->instruction.target);
    return spot_seconds(first) + (joins ? 0 : spot_seconds(second));
}

/* Where several branches lead to one instruction, they share its samples by how often each is mispredicted. */
static void blame_branches(Ledger *ledger, GHashTable *indirect_targets) {
    for (int sharing_out = 0; sharing_out < 2; sharing_out++)
        FOR_EACH_VALUE (Spot, branch, ledger->spots) {
            const double mispredicts = suspected_mispredicts(branch) * branch->executions;
            if (mispredicts <= 0) continue;
            branch->branch->lesser_side_s = fmin(side_seconds(ledger, branch, branch->instruction.target),
                                                 side_seconds(ledger, branch, branch->instruction.length));
            g_autoptr(GPtrArray) landing = landing_of(ledger, branch, indirect_targets);
            FOR_EACH (Spot, spot, landing) {
                const double part = sharing_out ? mispredicts / spot->rival_mispredicts : 0;
                spot->rival_mispredicts += sharing_out ? 0 : mispredicts;
                branch->branch->landing_s += part * spot_seconds(spot);
                branch->branch->landing_executions += part * spot->executions;
            }
        }
}

void assign_blame(Ledger *ledger) {
    g_autoptr(GHashTable) indirect_targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH_VALUE (Spot, spot, ledger->spots) {
        blame_predecessors(spot);
        note_indirect_target(spot, indirect_targets);
    }
    blame_fused_loads(ledger);
    blame_branches(ledger, indirect_targets);
}
