#include "profile/loop_detection.h"
#include "profile/sampled_access.h"
#include "profile/skid.h"
#include "profile/summary.h"
#include "sim/working_set.h"
#include "symbols/tail_calls.h"

#include <string.h>

enum { MAX_SITES = 48 };

static const Stack *stack_in_function_of(const Spot *spot) {
    if (spot->time && spot->time->stack) return spot->time->stack;
    Symbol function;
    const Spot *best = NULL;
    if (!spot->nest || !module_function(spot->code.module, spot->code.offset, &function)) return NULL;
    FOR_EACH (const Spot, other, spot->nest->spots)
        if (other->code.module == spot->code.module && other->code.offset - function.start < function.size &&
            spot_seconds(other) > spot_seconds(best))
            best = other;
    return best ? best->time->stack : NULL;
}

Place *place_of_spot(const Spot *spot) {
    CodeAddress frames[32] = {spot->code};
    size_t depth = 1;
    const Stack *stack = stack_in_function_of(spot);
    for (; stack && depth < MIN(stack->depth, G_N_ELEMENTS(frames)); depth++) frames[depth] = stack->frames[depth];
    for (const Spot *call = spot->caller; !stack && call && depth < G_N_ELEMENTS(frames); call = call->caller)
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
    const bool scattered = population_is_one_for_each(&tally->lines, &tally->pages, pages);
    const Census census = population_census(&tally->lines, scattered ? fmin(lines, pages) : lines);
    access->footprint_bytes = LINE_BYTES * (sweeps ? fmax(lines, tally->lines.most_in_replay) : census.size);
    access->common_bytes = LINE_BYTES * census.seen;
    access->rare_share = sweeps ? 1 : census.rare_share;
    access->pages = sweeps ? fmax(pages, tally->pages.most_in_replay) : population_census(&tally->pages, pages).size;
}

static Access *summarise_access(const Spot *spot) {
    const AccessTally *tally = spot->access;
    const double runs = spot->executions, misses = tally->first_touches + tally->repeats;
    Access *access = record_create(&access_schema);
    *access = (Access){
        .data = g_strdup(tally->data),
        .bytes = spot->instruction.accesses[0].bytes,
        .loads = spot->instruction.accesses[0].loads,
        .stores = spot->instruction.accesses[0].stores,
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
        .reach_bytes = sampled_reach_bytes(&tally->sampled) ?: NAN,
        .page_changes = tally->page_changes / runs,
        .huge_share = tally->described_s ? tally->huge_share : NAN,
        .remote_share = tally->pages_placed ? (double)tally->pages_remote / tally->pages_placed : NAN,
        .line_splits = tally->line_splits / runs,
        .page_splits = tally->page_splits / runs,
        .failed_forwards = tally->failed_forwards / runs,
        .stored_bytes = tally->failed_forwards ? tally->stored_bytes : UNKNOWN,
        .aliased = tally->aliased / runs,
        .sharing = record_copy(&sharing_schema, tally->sharing),
    };
    if (access->sharing) access->sharing->share = tally->shared / runs;
    size_up(tally, access);
    return access;
}

static Branch *summarise_branch(const Spot *spot, double iterations, const Scales *scales) {
    const BranchTally *tally = spot->branch;
    const double runs = spot->executions;
    Branch *branch = record_create(&branch_schema);
    *branch = (Branch){.indirect = spot->instruction.indirect,
                       .taken = tally->taken / runs,
                       .targets = spot->instruction.indirect ? tally->target_count : 2,
                       .mispredicted = tally->mispredicted / runs,
                       .guessed = tally->guessed / runs,
                       .on_changing_data = tally->on_changing_data / runs,
                       .landing_s = tally->landing_s * scales->user,
                       .lesser_side_s = tally->lesser_side_s * scales->user,
                       .landing_instructions = tally->landing_executions / iterations};
    return branch;
}

typedef struct {
    const Spot *spot;
    double seconds; /* the most that it could be blamed for */
} Candidate;

static int likelier_first(const void *a, const void *b) {
    return larger_first(((const Candidate *)a)->seconds, ((const Candidate *)b)->seconds);
}

static double suspicion_s(const Spot *spot, double seconds_per_cycle) {
    const AccessTally *access = spot->access;
    double events = spot->denormals + operation_divides(spot->instruction.operation) * spot->executions;
    if (access)
        events += access->first_touches + access->repeats + access->shared + access->failed_forwards + access->aliased +
                  access->line_splits + access->page_splits;
    const double modelled_s = seconds_per_cycle * (spot->cycles[LIMIT_HAZARDS] + 4 * events);
    return fmax(fmax(spot->held_s, modelled_s), spot->branch ? spot->branch->landing_s : 0);
}

static void add_site(Ledger *ledger, const Spot *spot, double iterations, const Scales *scales, Loop *loop) {
    Site *site = record_append(loop->sites, &site_schema);
    *site = (Site){.where = place_of_spot(spot),
                   .library = module_is_runtime(spot->code.module) ? place_of_code(spot->code) : NULL,
                   .module = g_strdup(module_path(spot->code.module)),
                   .offset = spot->code.offset,
                   .operation = spot->instruction.operation,
                   .per_iteration = spot->executions / iterations,
                   .held_s = spot->held_s * scales->user,
                   .chain_cycles = spot->cycles[LIMIT_CHAIN] / iterations,
                   .denormals = (double)spot->denormals / spot->executions,
                   .in_lock = spot->spins || (ledger_roles(ledger, spot->code) & ROLE_LOCK),
                   .access = spot->access ? summarise_access(spot) : NULL,
                   .branch = spot->branch ? summarise_branch(spot, iterations, scales) : NULL};
}

void summarise_sites(Ledger *ledger, const Nest *nest, double iterations, const Scales *scales, double least_s,
                     Loop *loop) {
    const double seconds_per_cycle = ratio(nest->seconds, loop->model.mispredicts * iterations);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    FOR_EACH (const Spot, spot, nest->spots) {
        const Candidate candidate = {spot, suspicion_s(spot, seconds_per_cycle)};
        if (spot->executions && candidate.seconds >= least_s) g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, likelier_first);
    for (guint i = 0; i < MIN(candidates->len, MAX_SITES); i++)
        add_site(ledger, g_array_index(candidates, Candidate, i).spot, iterations, scales, loop);
}
