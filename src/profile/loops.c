#include "base/reals.h"
#include "profile/loop_detection.h"
#include "profile/sampled_access.h"
#include "profile/skid.h"
#include "profile/summary.h"

#define MOST_SPREAD 2.5    /* between the quartiles of a loop's paces; a busy sibling thread alone makes it 2 */
#define LEAST_SHARE 0.0007 /* of the program's own time, for a loop or an instruction to be kept */

enum { MAX_LOOPS = 200, MAX_SITES_IN_ALL = 600, MAX_TIMED_INSTRUCTIONS = 1500 };
enum { FEWEST_ENDS = 4, LONGEST_TEST = 32 };
enum { FEWEST_RATES = 2 }; /* a position in a buffer that is refilled can look like a slow counter once */

/* A replay that runs through several loops has one rate; each loop's own follows from its share of the replay's
 * instructions and of their samples. */
static void share_out_rate(const MeasuredRate *rate) {
    typedef struct {
        double steps, seconds;
    } Part;
    g_autoptr(GHashTable) parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Part whole = {0};
    for (guint i = 0; i < rate->mix->len; i++) {
        const InstructionCount *entry = &g_array_index(rate->mix, InstructionCount, i);
        Part *part = g_hash_table_lookup(parts, entry->stats->body);
        if (!part) g_hash_table_insert(parts, entry->stats->body, part = g_new0(Part, 1));
        part->steps += entry->count, whole.steps += entry->count;
        part->seconds += entry->stats->charged_s, whole.seconds += entry->stats->charged_s;
    }
    LoopBody *body;
    Part *part;
    for (GHashTableIter each = iterator_over(parts); g_hash_table_iter_next(&each, (void **)&body, (void **)&part);) {
        const bool minor = part->seconds <= 0.1 * whole.seconds || part->steps < 0.05 * whole.steps;
        if (!body || minor || part->seconds < 0.7 * body->seconds) continue;
        const double own_rate =
            rate->instructions_per_s * (part->steps / whole.steps) / (part->seconds / whole.seconds);
        g_array_append_val(body->rates, own_rate);
    }
}

/* No core retires much more than it renames, so a faster rate came from something that was no counter. */
static void set_measured_cycles(LoopBody *body, const Profile *profile, Loop *loop) {
    double *rates = reals_values(body->rates);
    size_t count = body->rates->len;
    sort_values(rates, count);
    while (count && rates[count - 1] > 1.4 * profile->costs->width * profile->clock_hz) count--;
    if (count < FEWEST_RATES || 2 * count < body->rates->len) return;
    const double *fastest = rates + count - 1, usual = *(fastest - count / 2);
    if (usual <= 0 || *(fastest - count / 4) > MOST_SPREAD * rates[count / 4]) return;
    loop->cycles = loop->instructions * profile->clock_hz / usual;
    loop->fewest_cycles = loop->instructions * profile->clock_hz / *(fastest - count / 8);
}

static bool is_scattered(const InstructionStats *stats) {
    const AccessTally *access = stats->access;
    return access->strided < 0.8 * stats->executions ||
           llabs(access->stride) > 8 * stats->instruction.accesses[0].bytes;
}

static void count_instruction(const InstructionStats *stats, double runs, Loop *loop) {
    const Instruction *instruction = &stats->instruction;
    const Operation operation = instruction->operation;
    loop->instructions += runs;
    for (int i = 0; i < instruction->access_count; i++) {
        loop->loads += runs * instruction->accesses[i].loads;
        loop->stores += runs * instruction->accesses[i].stores;
        loop->stored_bytes += runs * instruction->accesses[i].stores * instruction->accesses[i].bytes;
    }
    loop->scattered += stats->access && is_scattered(stats) ? runs : 0;
    loop->sequential += stats->access && !is_scattered(stats) && stats->access->stride ? runs : 0;
    loop->branches += operation == OP_BRANCH || instruction->indirect ? runs : 0;
    loop->taken_jumps += stats->branch          ? runs * stats->branch->taken / stats->executions
                         : operation >= OP_JUMP ? runs
                                                : 0;
    loop->packed +=
        instruction->packed && (operation != OP_MOVE || instruction->access_count) && instruction->reads ? runs : 0;
    loop->packed_accesses +=
        instruction->packed && stats->access && (stats->access->stride || is_scattered(stats)) ? runs : 0;
    loop->serial += operation >= OP_ATOMIC && operation <= OP_MICROCODED && operation != OP_PREFETCH ? runs : 0;
    if (module_is_runtime(stats->code.module) && !instruction->indirect)
        return; /* a library's own calls are its own affair */
    loop->calls += operation == OP_CALL ? runs : 0;
    loop->indirect_calls += operation == OP_CALL && instruction->indirect ? runs : 0;
    loop->call_instructions += operation == OP_CALL || operation == OP_RETURN || instruction->keeps_frame ? runs : 0;
}

static bool reads_elements(const InstructionStats *stats) {
    return stats->access && stats->instruction.accesses[0].loads && stats->access->stride && !is_scattered(stats);
}

/* Follows the values that a branch tests back along the likeliest path, for one iteration. */
static bool tests_element(const InstructionStats *branch) {
    uint64_t needed = branch->instruction.reads;
    const InstructionStats *stats = top_k_leader(&branch->before);
    for (int steps = 0; stats && stats != branch && steps < LONGEST_TEST;
         steps++, stats = top_k_leader(&stats->before)) {
        if (!(stats->instruction.writes & needed)) continue;
        if (reads_elements(stats)) return true;
        needed = (needed & ~stats->instruction.writes) | stats->instruction.reads;
    }
    return false;
}

static double exits_at(const LoopBody *body, const InstructionStats *stats) {
    const TopK *targets = &stats->branch->targets;
    double share = 0;
    for (int way = 0; way < TOP_K; way++)
        if (targets->instructions[way] && !body_holds(body, targets->instructions[way]->code))
            share += top_k_share(targets, way);
    return share * stats->executions;
}

/* Finds the ways out of the loop that an element decides. A long search may not end within a replay. */
static void describe_exits(const LoopBody *body, Loop *loop) {
    double on_element = 0, on_count = 0;
    FOR_EACH (const InstructionStats, stats, body->instructions) {
        if (!stats->branch || stats->instruction.indirect || !body_holds(body, stats->code)) continue;
        const CodeAddress target = {stats->code.module, stats->code.offset + stats->instruction.target};
        const CodeAddress next = {stats->code.module, stats->code.offset + stats->instruction.length};
        if (body_holds(body, target) && body_holds(body, next)) continue;
        const bool tests = tests_element(stats);
        *(tests ? &on_element : &on_count) += exits_at(body, stats);
        loop->searches |= tests;
    }
    loop->runs_through = loop->searches && on_element <= 0 && on_count >= FEWEST_ENDS;
}

static void count_iteration(const LoopBody *body, double iterations, const Costs *costs, Loop *loop) {
    double cycles[LIMIT_COUNT] = {0}, verified = 0;
    FOR_EACH (const InstructionStats, stats, body->instructions) {
        if (!stats->executions) continue;
        count_instruction(stats, stats->executions / iterations, loop);
        for (Limit limit = 0; limit < LIMIT_COUNT; limit++) cycles[limit] += stats->cycles[limit] / iterations;
        verified += stats->verified_executions / iterations;
        loop->code_misses += stats->code_misses / iterations;
        loop->code_bytes = fmax(loop->code_bytes, (double)stats->code_lines * LINE_BYTES);
        loop->jump_sites = fmax(loop->jump_sites, stats->jump_sites);
    }
    loop->verified = ratio(verified, loop->instructions);
    /* A cycle is charged to the instruction that holds up retirement, which may be in a neighbouring loop. */
    cycles[LIMIT_ISSUE] = fmax(cycles[LIMIT_ISSUE], fmax(loop->instructions - loop->branches, 1) / costs->width);
    for (Limit limit = 1; limit < LIMIT_COUNT; limit++) cycles[limit] = fmax(cycles[limit], cycles[limit - 1]);
    loop->model = (ModelCycles){cycles[LIMIT_ISSUE], cycles[LIMIT_CHAIN], cycles[LIMIT_DIVIDER], cycles[LIMIT_HAZARDS],
                                cycles[LIMIT_MISPREDICTS]};
}

/* A library's own calls come after any that the program makes. */
static double weight_as_call(const InstructionStats *stats) {
    if (!stats || stats->instruction.operation != OP_CALL) return 0;
    return stats->executions * (module_is_runtime(stats->code.module) && !stats->instruction.indirect ? 1e-3 : 1);
}

static void name_main_call(const LoopBody *body, Loop *loop) {
    const InstructionStats *call = NULL;
    FOR_EACH (const InstructionStats, stats, body->instructions)
        if (weight_as_call(stats) > weight_as_call(call)) call = stats;
    if (!call) return;
    const InstructionStats *target = call->branch ? top_k_leader(&call->branch->targets) : NULL;
    const CodeAddress callee =
        target ? target->code : (CodeAddress){call->code.module, call->code.offset + call->instruction.target};
    Symbol function = {0};
    module_function(callee.module, callee.offset, &function);
    loop->call = place_of_instruction(call);
    loop->callee = g_strdup(function.name);
}

/* Once for each execution of its own busiest instruction. */
static double count_iterations(const LoopBody *body) {
    double iterations = 0;
    FOR_EACH (const InstructionStats, stats, body->instructions)
        if (!body->is_loop || body_holds(body, stats->code)) iterations = fmax(iterations, stats->executions);
    return iterations;
}

static void add_times(Aggregator *aggregator, const LoopBody *body, const Scales *scales, const Profile *profile,
                      Loop *loop) {
    const InstructionStats *hottest = NULL;
    FOR_EACH (InstructionStats, stats, body->instructions) {
        if (!hottest ||
            stats->held_s + instruction_seconds(stats) / 4 > hottest->held_s + instruction_seconds(hottest) / 4)
            hottest = stats;
        if (stats->spins || stats->instruction.operation == OP_PAUSE) loop->spinning_s += stats->held_s * scales->user;
        loop->traced_s += stats->replays ? stats->charged_s * scales->user : 0;
        if (!stats->time) continue;
        if (is_string_operation(&stats->instruction) && stats->access) {
            loop->bulk_s += stats->time->seconds * scales->user;
            loop->bulk_bytes = fmax(loop->bulk_bytes, sampled_sweep_bytes(&stats->access->sampled));
        }
        if (role_cache_find(aggregator->roles, stats->code) & ROLE_LOCK)
            loop->locking_s += stats->time->seconds * scales->user;

        buckets_export(&stats->time->timeline, profile->window_s, scales->user, loop->timeline);
    }
    loop->seconds = body->seconds * scales->user;
    loop->where = hottest ? place_of_instruction(hottest) : NULL;
}

static double heat_of(const InstructionStats *stats) {
    return fmax(stats->charged_s, instruction_seconds(stats));
}

static int hotter_first(const void *a, const void *b) {
    return larger_first(heat_of(*(InstructionStats *const *)a), heat_of(*(InstructionStats *const *)b));
}

static ModuleTimes *times_in(Loop *loop, const char *module) {
    FOR_EACH (ModuleTimes, times, loop->times)
        if (g_str_equal(times->module, module)) return times;
    ModuleTimes *times = schema_append(loop->times, &module_times_schema);
    times->module = g_strdup(module);
    return times;
}

/* The loops are in the order of their loops. */
static void time_instructions(const Aggregator *aggregator, GPtrArray *bodies, const Scales *scales, GPtrArray *loops) {
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    FOR_EACH_VALUE (InstructionStats, stats, aggregator->instructions)
        if (heat_of(stats) > 0) g_ptr_array_add(instructions, stats);
    g_ptr_array_sort(instructions, hotter_first);
    FOR_EACH (const InstructionStats, stats, instructions) {
        guint loop;
        if (stats_index == MAX_TIMED_INSTRUCTIONS || !g_ptr_array_find(bodies, stats->body, &loop)) break;
        const bool traced = stats->before.instructions[0] || is_string_operation(&stats->instruction);
        const ModuleTimes *times = times_in(loops->pdata[loop], module_path(stats->code.module));
        *(InstructionTime *)schema_append(times->instructions, &instruction_time_schema) = (InstructionTime){
            .offset = stats->code.offset,
            .sampled_s = instruction_seconds(stats) * scales->user,
            .moved_s = fmax(stats->charged_s - (traced ? 0 : (float)instruction_seconds(stats)), 0) * scales->user,
            .traced = traced};
    }
}

void summarise_loops(Aggregator *aggregator, const GPtrArray *rates, const Scales *scales, Profile *profile) {
    correct_skid(aggregator);
    g_autoptr(GPtrArray) bodies = bodies_form(aggregator);
    FOR_EACH (const MeasuredRate, rate, rates) share_out_rate(rate);
    const double least_s = LEAST_SHARE * aggregator->user_s;
    bodies_pool_small(bodies, least_s, MAX_LOOPS);
    size_t sites = 0;
    FOR_EACH (LoopBody, body, bodies) {
        Loop *loop = schema_append(profile->loops, &loop_schema);
        add_times(aggregator, body, scales, profile, loop);
        const double iterations = count_iterations(body);
        if (iterations <= 0) continue;
        if (body->is_loop) loop->trips = iterations / fmax(body->entries, 1);
        loop->entries = body->entries;
        describe_exits(body, loop);
        count_iteration(body, iterations, profile->costs, loop);
        if (loop->spinning_s <= 0) set_measured_cycles(body, profile, loop);
        name_main_call(body, loop);
        if (sites < MAX_SITES_IN_ALL) summarise_sites(aggregator, body, iterations, scales, least_s, loop);
        sites += loop->sites->len;
    }
    time_instructions(aggregator, bodies, scales, profile->loops);
}
