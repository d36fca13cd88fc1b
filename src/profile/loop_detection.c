#include "profile/loop_detection.h"

#include "base/reals.h"

#define FEWEST_TRIPS 3.0 /* a shorter loop overlaps with its neighbours, and is timed with them */

enum { MAX_CALLER_DEPTH = 16 };

static void nest_destroy(void *item) {
    Nest *nest = item;
    g_ptr_array_unref(nest->spots);
    g_array_unref(nest->paces);
    g_free(nest);
}

static Nest *nest_add(GPtrArray *nests, CodeAddress start, uint64_t end) {
    const Nest nest = {.start = start, .end = end, .spots = g_ptr_array_new(), .paces = reals_create()};
    g_ptr_array_add(nests, g_memdup2(&nest, sizeof nest));
    return nests->pdata[nests->len - 1];
}

static int compare_code(CodeAddress a, CodeAddress b) {
    if (a.module != b.module) return (uintptr_t)a.module < (uintptr_t)b.module ? -1 : 1;
    return (a.offset > b.offset) - (a.offset < b.offset);
}

static int in_address_order(const void *a, const void *b) {
    return compare_code((*(Spot *const *)a)->code, (*(Spot *const *)b)->code);
}

bool nest_holds(const Nest *nest, CodeAddress code) {
    return code.module == nest->start.module && code.offset >= nest->start.offset && code.offset <= nest->end;
}

static uint32_t backward_jumps(const Spot *spot) {
    const Instruction *instruction = &spot->instruction;
    if (instruction->indirect || instruction->target > 0) return 0;
    if (instruction->operation == OP_BRANCH) return spot->branch ? spot->branch->taken : 0;
    return instruction->operation == OP_JUMP ? spot->executions : 0;
}

static CodeAddress function_start(CodeAddress code) {
    Symbol function;
    const bool known = module_function(code.module, code.offset, &function);
    return (CodeAddress){code.module, known ? function.start : code.offset & -UINT64_C(0x1000)};
}

/* A backward jump spans a range. Ranges that overlap without nesting are ways round one loop, and so are those with one
 * start. The jumps come in order of their own address, so `open` holds ranges that do not overlap. */
static void add_range(GPtrArray *nests, GPtrArray *open, CodeAddress start, uint64_t end, double laps) {
    Nest *nest = nest_add(nests, start, end);
    nest->laps = laps;
    nest->is_loop = true;
    while (open->len) {
        Nest *last = open->pdata[open->len - 1];
        if (last->start.module != start.module || last->end < nest->start.offset) break;
        g_ptr_array_remove_index(open, open->len - 1);
        /* A rare way round a loop is how an outer loop with no code of its own before the inner one looks. */
        if (last->start.offset > nest->start.offset ||
            (last->start.offset == nest->start.offset && laps * 16 < last->laps))
            continue;
        nest->start.offset = last->start.offset;
        nest->laps += last->laps;
        last->is_loop = false;
    }
    g_ptr_array_add(open, nest);
}

static void find_ranges(GPtrArray *nests, const GPtrArray *spots) {
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (const Spot, spot, spots) {
        if (!backward_jumps(spot)) continue;
        const CodeAddress target = {spot->code.module, spot->code.offset + spot->instruction.target};
        const bool generated = module_is_generated(spot->code.module);
        if (generated ? spot->instruction.target > -0x4000 : function_start(spot->code).offset <= target.offset)
            add_range(nests, open, target, spot->code.offset, backward_jumps(spot));
    }
}

static size_t first_at_or_after(const GPtrArray *spots, CodeAddress code) {
    size_t low = 0, high = spots->len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (compare_code(((Spot *)spots->pdata[middle])->code, code) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Entries are from outside the range, other than by returning from a call. */
static void count_visits(Nest *nest, const GPtrArray *spots) {
    for (size_t i = first_at_or_after(spots, nest->start);
         i < spots->len && nest_holds(nest, ((Spot *)spots->pdata[i])->code); i++) {
        const Spot *spot = spots->pdata[i];
        nest->iterations = fmax(nest->iterations, spot->nest ? 0 : spot->executions);
        for (int way = 0; way < FAVOURITES; way++) {
            const Spot *from = spot->before.spots[way];
            if (from && !nest_holds(nest, from->code) && from->instruction.operation != OP_RETURN)
                nest->entries += spot->executions * favourites_share(&spot->before, way);
        }
    }
}

/* Inner ranges come before the ranges that hold them, so each spot goes to the innermost real loop. */
static void claim_spots(GPtrArray *nests, const GPtrArray *spots) {
    FOR_EACH (Nest, nest, nests) {
        if (!nest->is_loop) continue;
        count_visits(nest, spots);
        nest->is_loop = fmin(nest->iterations, nest->laps + nest->entries) >= FEWEST_TRIPS * fmax(nest->entries, 1);
        for (size_t i = first_at_or_after(spots, nest->start); nest->is_loop && i < spots->len; i++) {
            Spot *spot = spots->pdata[i];
            if (!nest_holds(nest, spot->code)) break;
            spot->nest = spot->nest ?: nest;
        }
    }
}

static Nest *callers_loop(const Spot *spot) {
    for (int depth = 0; spot && depth < MAX_CALLER_DEPTH; depth++, spot = spot->caller)
        if (spot->nest && spot->nest->is_loop) return spot->nest;
    return NULL;
}

static int slowest_first(const void *a, const void *b) {
    return larger_first((*(Nest *const *)a)->seconds, (*(Nest *const *)b)->seconds);
}

GPtrArray *nests_form(Ledger *ledger) {
    g_autoptr(GPtrArray) spots = g_ptr_array_new();
    FOR_EACH_VALUE (Spot, spot, ledger->spots)
        if (spot->time || spot->executions || spot->charged_s > 0) g_ptr_array_add(spots, spot);
    g_ptr_array_sort(spots, in_address_order);
    GPtrArray *nests = g_ptr_array_new_with_free_func(nest_destroy);
    find_ranges(nests, spots);
    claim_spots(nests, spots);
    Nest *rest = NULL;
    FOR_EACH (Spot, spot, spots) {
        spot->nest = callers_loop(spot);
        if (!spot->nest) {
            const CodeAddress function = function_start(spot->code);
            if (!rest || !code_equal(&rest->start, &function)) rest = nest_add(nests, function, 0);
            spot->nest = rest;
        }
        g_ptr_array_add(spot->nest->spots, spot);
        spot->nest->seconds += spot->charged_s;
    }
    g_ptr_array_sort(nests, slowest_first);
    return nests;
}

void nests_pool_small(GPtrArray *nests, double least_s, guint most) {
    guint kept = 0;
    while (kept < MIN(nests->len, most) && ((Nest *)nests->pdata[kept])->seconds > least_s) kept++;
    const guint count = nests->len;
    Nest *pool = nest_add(nests, (CodeAddress){0}, 0);
    for (guint i = kept; i < count; i++) {
        const Nest *small = nests->pdata[i];
        pool->seconds += small->seconds;
        FOR_EACH (Spot, spot, small->spots) {
            spot->nest = pool;
            g_ptr_array_add(pool->spots, spot);
        }
    }
    g_ptr_array_remove_range(nests, kept, count - kept + (pool->seconds <= 0));
    g_ptr_array_sort(nests, slowest_first);
}
