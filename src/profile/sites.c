#include "profile/loop_detection.h"
#include "profile/sampled_access.h"
#include "profile/skid.h"
#include "profile/summary.h"
#include "sim/working_set.h"
#include "symbols/tail_calls.h"

#include <string.h>

enum { MAX_SITES = 48 };

static const Stack *stack_in_function_of(const InstructionStats *stats) {
    if (stats->time && stats->time->stack) return stats->time->stack;
    Symbol function;
    const InstructionStats *best = NULL;
    if (!stats->body || !module_function(stats->code.module, stats->code.offset, &function)) return NULL;
    FOR_EACH (const InstructionStats, other, stats->body->instructions)
        if (other->code.module == stats->code.module && other->code.offset - function.start < function.size &&
            instruction_seconds(other) > instruction_seconds(best))
            best = other;
    return best ? best->time->stack : NULL;
}

Place *place_of_instruction(const InstructionStats *stats) {
    CodeAddress frames[32] = {stats->code};
    size_t depth = 1;
    const Stack *stack = stack_in_function_of(stats);
    for (; stack && depth < MIN(stack->depth, G_N_ELEMENTS(frames)); depth++) frames[depth] = stack->frames[depth];
    for (const InstructionStats *call = stats->caller; !stack && call && depth < G_N_ELEMENTS(frames);
         call = call->caller)
        frames[depth++] = call->code;
    return place_of_calls(frames, depth);
}

/* A sweep meets its lines in clumps, which a census misjudges; its range is the better guide. */
static void size_up(const AccessTally *tally, Access *access) {
    const double range = tally->high - tally->low + access->bytes;
    const double step = access->stride == UNKNOWN ? 0 : fabs((double)access->stride);
    const double lines = range / fmax(step, LINE_BYTES), pages = range / fmax(step, SMALL_PAGE_BYTES);
    const bool sweeps = access->foreseeable > 0.5 && tally->first_touches > 0;
    /* Replays along one chain overlap in clumps or not at all, and the estimate then leans on the range. */
    const bool scattered = working_set_is_one_for_each(&tally->lines, &tally->pages, pages);
    const SizeEstimate estimate = working_set_estimate(&tally->lines, scattered ? fmin(lines, pages) : lines);
    access->footprint_bytes = LINE_BYTES * (sweeps ? fmax(lines, tally->lines.most_in_replay) : estimate.size);
    access->common_bytes = LINE_BYTES * estimate.seen;
    access->rare_share = sweeps ? 1 : estimate.rare_share;
    access->pages = sweeps ? fmax(pages, tally->pages.most_in_replay) : working_set_estimate(&tally->pages, pages).size;
    if (!scattered || access->chained < 0.5 || tally->repeats) return;
    access->pages = sqrt(access->pages * fmax(pages, access->pages));
    access->footprint_bytes = fmax(access->footprint_bytes, LINE_BYTES * access->pages);
}

static Access *summarise_access(const InstructionStats *stats) {
    const AccessTally *tally = stats->access;
    const double runs = stats->executions, misses = tally->first_touches + tally->repeats;
    Access *access = schema_create(&access_schema);
    *access = (Access){
        .data = g_strdup(tally->data),
        .bytes = stats->instruction.accesses[0].bytes,
        .loads = stats->instruction.accesses[0].loads,
        .stores = stats->instruction.accesses[0].stores,
        .low = tally->low,
        .high = tally->high,
        .stride = tally->strided > runs / 2 ? tally->stride : UNKNOWN,
        .first_touches = tally->first_touches / runs,
        .repeats = tally->repeats / runs,
        .reuse_bytes = tally->repeats ? LINE_BYTES * exp2f(tally->log_reuse / tally->repeats) : NAN,
        .crowded_bytes = tally->repeats ? SMALL_PAGE_BYTES * exp2f(tally->log_crowded / tally->repeats) : NAN,
        .foreseeable = ratio(tally->foreseeable, misses),
        .chained = ratio(tally->chained, misses),
        .overlap = ratio(tally->overlap, misses),
        .used_bytes = tally->lines_fetched ? (double)tally->used_bytes / tally->lines_fetched : NAN,
        .guessed = tally->guessed / runs,
        .reach_bytes = sampled_reach_bytes(&tally->sampled) ?: NAN,
        .page_changes = tally->page_changes / runs,
        .huge_share = tally->described_s ? tally->huge_share : NAN,
        .remote_share = tally->pages_placed ? (double)tally->pages_remote / tally->pages_placed : NAN,
        .line_splits = tally->line_splits / runs,
        .page_splits = tally->page_splits / runs,
        .failed_forwards = tally->failed_forwards / runs,
        .stored_bytes = tally->failed_forwards ? tally->stored_bytes : UNKNOWN,
        .aliased = tally->aliased / runs,
        .open_lines =
            stats->instruction.accesses[0].non_temporal ? fmax(ratio(tally->open_lines, tally->refills), 1) : NAN,
        .sharing = schema_copy(&sharing_schema, tally->sharing),
    };
    if (access->sharing) access->sharing->share = tally->shared / runs;
    size_up(tally, access);
    access_fit_to_mapping(tally, access);
    return access;
}

static Branch *summarise_branch(const InstructionStats *stats, double iterations, const Scales *scales) {
    const BranchTally *tally = stats->branch;
    const double runs = stats->executions;
    Branch *branch = schema_create(&branch_schema);
    *branch = (Branch){.indirect = stats->instruction.indirect,
                       .taken = tally->taken / runs,
                       .targets = stats->instruction.indirect ? tally->target_count : 2,
                       .mispredicted = tally->mispredicted / runs,
                       .guessed = tally->guessed / runs,
                       .on_changing_data = tally->on_changing_data / runs,
                       .landing_s = tally->landing_s * scales->user,
                       .lesser_side_s = tally->lesser_side_s * scales->user,
                       .landing_instructions = tally->landing_executions / iterations};
    return branch;
}

typedef struct {
    const InstructionStats *stats;
    double seconds; /* the most that it could be blamed for */
} Candidate;

static int likelier_first(const void *a, const void *b) {
    return larger_first(((const Candidate *)a)->seconds, ((const Candidate *)b)->seconds);
}

static double suspicion_s(const InstructionStats *stats, double seconds_per_cycle) {
    const AccessTally *access = stats->access;
    double events = stats->denormals + operation_divides(stats->instruction.operation) * stats->executions;
    if (access)
        events += access->first_touches + access->repeats + access->shared + access->failed_forwards + access->aliased +
                  access->line_splits + access->page_splits;
    const double modelled_s = seconds_per_cycle * (stats->cycles[LIMIT_HAZARDS] + 4 * events);
    return fmax(fmax(stats->held_s, modelled_s), stats->branch ? stats->branch->landing_s : 0);
}

static void add_site(Aggregator *aggregator, const InstructionStats *stats, double iterations, const Scales *scales,
                     Loop *loop) {
    Site *site = schema_append(loop->sites, &site_schema);
    *site = (Site){.where = place_of_instruction(stats),
                   .library = module_is_runtime(stats->code.module) ? place_of_code(stats->code) : NULL,
                   .module = g_strdup(module_path(stats->code.module)),
                   .offset = stats->code.offset,
                   .operation = stats->instruction.operation,
                   .per_iteration = stats->executions / iterations,
                   .held_s = stats->held_s * scales->user,
                   .chain_cycles = stats->cycles[LIMIT_CHAIN] / iterations,
                   .denormals = (double)stats->denormals / stats->executions,
                   .in_lock = stats->spins || (role_cache_find(aggregator->roles, stats->code) & ROLE_LOCK),
                   .access = stats->access ? summarise_access(stats) : NULL,
                   .branch = stats->branch ? summarise_branch(stats, iterations, scales) : NULL};
}

void summarise_sites(Aggregator *aggregator, const LoopBody *body, double iterations, const Scales *scales,
                     double least_s, Loop *loop) {
    const double seconds_per_cycle = ratio(body->seconds, loop->model.mispredicts * iterations);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    FOR_EACH (const InstructionStats, stats, body->instructions) {
        const Candidate candidate = {stats, suspicion_s(stats, seconds_per_cycle)};
        if (stats->executions && candidate.seconds >= least_s) g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, likelier_first);
    for (guint i = 0; i < MIN(candidates->len, MAX_SITES); i++)
        add_site(aggregator, g_array_index(candidates, Candidate, i).stats, iterations, scales, loop);
}
