#include "base/reals.h"
#include "profile/loop_detection.h"
#include "profile/sampled_access.h"
#include "profile/skid.h"
#include "profile/summary.h"

#define MOST_SPREAD 2.5    /* between the quartiles of a loop's paces; a busy sibling thread alone makes it 2 */
#define LEAST_SHARE 0.0007 /* of the program's own time, for a loop or an instruction to be kept */

enum { MAX_LOOPS = 200, MAX_SITES_IN_ALL = 600, MAX_TIMED_INSTRUCTIONS = 1500 };

/* A replay that runs through several loops has one pace; each loop's own follows from its share of the replay's
 * instructions and of their samples. */
static void share_out_pace(const Pace *pace) {
    typedef struct {
        double steps, seconds;
    } Part;
    g_autoptr(GHashTable) parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Part whole = {0};
    for (guint i = 0; i < pace->mix->len; i++) {
        const SpotCount *entry = &g_array_index(pace->mix, SpotCount, i);
        Part *part = g_hash_table_lookup(parts, entry->spot->nest);
        if (!part) g_hash_table_insert(parts, entry->spot->nest, part = g_new0(Part, 1));
        part->steps += entry->count, whole.steps += entry->count;
        part->seconds += entry->spot->charged_s, whole.seconds += entry->spot->charged_s;
    }
    Nest *nest;
    Part *part;
    for (GHashTableIter each = iterator_over(parts); g_hash_table_iter_next(&each, (void **)&nest, (void **)&part);) {
        const bool minor = part->seconds <= 0.1 * whole.seconds || part->steps < 0.05 * whole.steps;
        if (!nest || minor || part->seconds < 0.7 * nest->seconds) continue;
        const double rate = pace->instructions_per_s * (part->steps / whole.steps) / (part->seconds / whole.seconds);
        g_array_append_val(nest->paces, rate);
    }
}

/* No core retires much more than it renames, so a faster pace came from something that was no counter. */
static void set_measured_cycles(Nest *nest, const Profile *profile, Loop *loop) {
    double *paces = reals_values(nest->paces);
    size_t count = nest->paces->len;
    sort_values(paces, count);
    while (count && paces[count - 1] > 1.4 * profile->costs->width * profile->clock_hz) count--;
    if (!count || 2 * count < nest->paces->len) return;
    const double *fastest = paces + count - 1, usual = *(fastest - count / 2);
    if (usual <= 0 || *(fastest - count / 4) > MOST_SPREAD * paces[count / 4]) return;
    loop->cycles = loop->instructions * profile->clock_hz / usual;
    loop->fewest_cycles = loop->instructions * profile->clock_hz / *(fastest - count / 8);
}

static bool is_scattered(const Spot *spot) {
    const AccessTally *access = spot->access;
    return access->strided < 0.8 * spot->executions || llabs(access->stride) > 8 * spot->instruction.accesses[0].bytes;
}

static void count_instruction(const Spot *spot, double runs, Loop *loop) {
    const Instruction *instruction = &spot->instruction;
    const Operation operation = instruction->operation;
    loop->instructions += runs;
    for (int i = 0; i < instruction->access_count; i++) {
        loop->loads += runs * instruction->accesses[i].loads;
        loop->stores += runs * instruction->accesses[i].stores;
        loop->stored_bytes += runs * instruction->accesses[i].stores * instruction->accesses[i].bytes;
    }
    loop->scattered += spot->access && is_scattered(spot) ? runs : 0;
    loop->sequential += spot->access && !is_scattered(spot) && spot->access->stride ? runs : 0;
    loop->branches += operation == OP_BRANCH || instruction->indirect ? runs : 0;
    loop->taken_jumps += spot->branch ? runs * spot->branch->taken / spot->executions : operation >= OP_JUMP ? runs : 0;
    loop->packed +=
        instruction->packed && (operation != OP_MOVE || instruction->access_count) && instruction->reads ? runs : 0;
    loop->packed_accesses += instruction->packed && spot->access && spot->access->stride ? runs : 0;
    loop->serial += operation >= OP_ATOMIC && operation <= OP_MICROCODED && operation != OP_PREFETCH ? runs : 0;
    if (module_is_runtime(spot->code.module) && !instruction->indirect)
        return; /* a library's own calls are its own affair */
    loop->calls += operation == OP_CALL ? runs : 0;
    loop->indirect_calls += operation == OP_CALL && instruction->indirect ? runs : 0;
    loop->call_instructions += operation == OP_CALL || operation == OP_RETURN || instruction->keeps_frame ? runs : 0;
}

static bool reads_elements(const Spot *spot) {
    return spot->access && spot->instruction.accesses[0].loads && spot->access->stride && !is_scattered(spot);
}

/* Whether a way out of the loop is decided by an element. */
static bool is_search(const Nest *nest) {
    uint64_t elements = 0;
    FOR_EACH (const Spot, spot, nest->spots)
        elements |= reads_elements(spot) ? spot->instruction.writes & ~SLOT(FLAGS_SLOT) : 0;
    FOR_EACH (const Spot, spot, nest->spots) {
        const Spot *comparison = spot->branch && nest_holds(nest, spot->code) ? favourites_leader(&spot->before) : NULL;
        if (!comparison || !(reads_elements(comparison) || (comparison->instruction.reads & elements))) continue;
        for (int way = 0; way < FAVOURITES && spot->branch->targets.spots[way]; way++)
            if (!nest_holds(nest, spot->branch->targets.spots[way]->code)) return true;
    }
    return false;
}

static void count_iteration(const Nest *nest, double iterations, Loop *loop) {
    double cycles[LIMIT_COUNT] = {0};
    FOR_EACH (const Spot, spot, nest->spots) {
        if (!spot->executions) continue;
        count_instruction(spot, spot->executions / iterations, loop);
        for (Limit limit = 0; limit < LIMIT_COUNT; limit++) cycles[limit] += spot->cycles[limit] / iterations;
        loop->code_misses += spot->code_misses / iterations;
        loop->code_bytes = fmax(loop->code_bytes, (double)spot->code_lines * LINE_BYTES);
        loop->jump_sites = fmax(loop->jump_sites, spot->jump_sites);
    }
    loop->model = (ModelCycles){cycles[LIMIT_ISSUE], cycles[LIMIT_CHAIN], cycles[LIMIT_DIVIDER], cycles[LIMIT_HAZARDS],
                                cycles[LIMIT_MISPREDICTS]};
}

static void name_main_call(const Nest *nest, Loop *loop) {
    const Spot *call = NULL;
    FOR_EACH (const Spot, spot, nest->spots)
        if (spot->instruction.operation == OP_CALL && spot->executions > (call ? call->executions : 0)) call = spot;
    if (!call) return;
    const Spot *target = call->branch ? favourites_leader(&call->branch->targets) : NULL;
    const CodeAddress callee =
        target ? target->code : (CodeAddress){call->code.module, call->code.offset + call->instruction.target};
    Symbol function = {0};
    module_function(callee.module, callee.offset, &function);
    loop->call = place_of_spot(call);
    loop->callee = g_strdup(function.name);
}

/* Once for each execution of its own busiest instruction. */
static double count_iterations(const Nest *nest) {
    double iterations = 0;
    FOR_EACH (const Spot, spot, nest->spots)
        if (!nest->is_loop || nest_holds(nest, spot->code)) iterations = fmax(iterations, spot->executions);
    return iterations;
}

static void add_times(Ledger *ledger, const Nest *nest, const Scales *scales, const Profile *profile, Loop *loop) {
    const Spot *hottest = NULL;
    FOR_EACH (Spot, spot, nest->spots) {
        if (!hottest || spot->held_s + spot_seconds(spot) / 4 > hottest->held_s + spot_seconds(hottest) / 4)
            hottest = spot;
        if (spot->spins || spot->instruction.operation == OP_PAUSE) loop->spinning_s += spot->held_s * scales->user;
        loop->traced_s += spot->replays ? spot->charged_s * scales->user : 0;
        if (!spot->time) continue;
        if (is_string_operation(&spot->instruction) && spot->access) {
            loop->bulk_s += spot->time->seconds * scales->user;
            loop->bulk_bytes = fmax(loop->bulk_bytes, sampled_sweep_bytes(&spot->access->sampled));
        }
        if (ledger_roles(ledger, spot->code) & ROLE_LOCK) loop->locking_s += spot->time->seconds * scales->user;

        buckets_export(&spot->time->timeline, profile->window_s, scales->user, loop->timeline);
    }
    loop->seconds = nest->seconds * scales->user;
    loop->where = hottest ? place_of_spot(hottest) : NULL;
}

static double heat_of(const Spot *spot) {
    return fmax(spot->charged_s, spot_seconds(spot));
}

static int hotter_first(const void *a, const void *b) {
    return larger_first(heat_of(*(Spot *const *)a), heat_of(*(Spot *const *)b));
}

static ModuleTimes *times_in(Loop *loop, const char *module) {
    FOR_EACH (ModuleTimes, times, loop->times)
        if (g_str_equal(times->module, module)) return times;
    ModuleTimes *times = record_append(loop->times, &module_times_schema);
    times->module = g_strdup(module);
    return times;
}

/* The loops are in the order of their nests. */
static void time_instructions(const Ledger *ledger, GPtrArray *nests, const Scales *scales, GPtrArray *loops) {
    g_autoptr(GPtrArray) spots = g_ptr_array_new();
    FOR_EACH_VALUE (Spot, spot, ledger->spots)
        if (heat_of(spot) > 0) g_ptr_array_add(spots, spot);
    g_ptr_array_sort(spots, hotter_first);
    FOR_EACH (const Spot, spot, spots) {
        guint loop;
        if (spot_index == MAX_TIMED_INSTRUCTIONS || !g_ptr_array_find(nests, spot->nest, &loop)) break;
        const bool traced = spot->before.spots[0] || is_string_operation(&spot->instruction);
        const ModuleTimes *times = times_in(loops->pdata[loop], module_path(spot->code.module));
        *(InstructionTime *)record_append(times->instructions, &instruction_time_schema) = (InstructionTime){
            .offset = spot->code.offset,
            .sampled_s = spot_seconds(spot) * scales->user,
            .moved_s = fmax(spot->charged_s - (traced ? 0 : (float)spot_seconds(spot)), 0) * scales->user,
            .traced = traced};
    }
}

void summarise_loops(Ledger *ledger, const GPtrArray *paces, const Scales *scales, Profile *profile) {
    assign_blame(ledger);
    g_autoptr(GPtrArray) nests = nests_form(ledger);
    FOR_EACH (const Pace, pace, paces) share_out_pace(pace);
    const double least_s = LEAST_SHARE * ledger->user_s;
    nests_pool_small(nests, least_s, MAX_LOOPS);
    size_t sites = 0;
    FOR_EACH (Nest, nest, nests) {
        Loop *loop = record_append(profile->loops, &loop_schema);
        add_times(ledger, nest, scales, profile, loop);
        const double iterations = count_iterations(nest);
        if (iterations <= 0) continue;
        if (nest->is_loop) loop->trips = iterations / fmax(nest->entries, 1);
        loop->searches = is_search(nest);
        count_iteration(nest, iterations, loop);
        if (loop->spinning_s <= 0) set_measured_cycles(nest, profile, loop);
        name_main_call(nest, loop);
        if (sites < MAX_SITES_IN_ALL) summarise_sites(ledger, nest, iterations, scales, least_s, loop);
        sites += loop->sites->len;
    }
    time_instructions(ledger, nests, scales, profile->loops);
}
