#include "profile/loop_detection.h"

#include "base/reals.h"

#define FEWEST_TRIPS 3.0 /* a shorter loop overlaps with its neighbours, and is timed with them */

enum { MAX_CALLER_DEPTH = 16 };

static void body_destroy(void *item) {
    LoopBody *body = item;
    g_ptr_array_unref(body->instructions);
    g_array_unref(body->rates);
    g_free(body);
}

static LoopBody *body_add(GPtrArray *bodies, CodeAddress start, uint64_t end) {
    const LoopBody body = {.start = start, .end = end, .instructions = g_ptr_array_new(), .rates = reals_create()};
    g_ptr_array_add(bodies, g_memdup2(&body, sizeof body));
    return bodies->pdata[bodies->len - 1];
}

static int compare_code(CodeAddress a, CodeAddress b) {
    if (a.module != b.module) return (uintptr_t)a.module < (uintptr_t)b.module ? -1 : 1;
    return (a.offset > b.offset) - (a.offset < b.offset);
}

static int in_address_order(const void *a, const void *b) {
    return compare_code((*(InstructionStats *const *)a)->code, (*(InstructionStats *const *)b)->code);
}

bool body_holds(const LoopBody *body, CodeAddress code) {
    return code.module == body->start.module && code.offset >= body->start.offset && code.offset <= body->end;
}

static uint32_t backward_jumps(const InstructionStats *stats) {
    const Instruction *instruction = &stats->instruction;
    if (instruction->indirect || instruction->target > 0) return 0;
    if (instruction->operation == OP_BRANCH) return stats->branch ? stats->branch->taken : 0;
    return instruction->operation == OP_JUMP ? stats->executions : 0;
}

static CodeAddress function_start(CodeAddress code) {
    Symbol function;
    const bool known = module_function(code.module, code.offset, &function);
    return (CodeAddress){code.module, known ? function.start : code.offset & -UINT64_C(0x1000)};
}

/* A backward jump spans a range. Ranges that overlap without nesting are ways round one loop, and so are those with one
 * start. The jumps come in order of their own address, so `open` holds ranges that do not overlap. */
static void add_range(GPtrArray *bodies, GPtrArray *open, CodeAddress start, uint64_t end, double laps) {
    LoopBody *body = body_add(bodies, start, end);
    body->laps = laps;
    body->is_loop = true;
    while (open->len) {
        LoopBody *last = open->pdata[open->len - 1];
        if (last->start.module != start.module || last->end < body->start.offset) break;
        g_ptr_array_remove_index(open, open->len - 1);
        /* A rare way round a loop is how an outer loop with no code of its own before the inner one looks. */
        if (last->start.offset > body->start.offset ||
            (last->start.offset == body->start.offset && laps * 16 < last->laps))
            continue;
        body->start.offset = last->start.offset;
        body->laps += last->laps;
        last->is_loop = false;
    }
    g_ptr_array_add(open, body);
}

static void find_ranges(GPtrArray *bodies, const GPtrArray *instructions) {
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (const InstructionStats, stats, instructions) {
        if (!backward_jumps(stats)) continue;
        const CodeAddress target = {stats->code.module, stats->code.offset + stats->instruction.target};
        const bool generated = module_is_generated(stats->code.module);
        if (generated ? stats->instruction.target > -0x4000 : function_start(stats->code).offset <= target.offset)
            add_range(bodies, open, target, stats->code.offset, backward_jumps(stats));
    }
}

static size_t first_at_or_after(const GPtrArray *instructions, CodeAddress code) {
    size_t low = 0, high = instructions->len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (compare_code(((InstructionStats *)instructions->pdata[middle])->code, code) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Entries are from outside the range, other than by returning from a call. */
static void count_visits(LoopBody *body, const GPtrArray *instructions) {
    for (size_t i = first_at_or_after(instructions, body->start);
         i < instructions->len && body_holds(body, ((InstructionStats *)instructions->pdata[i])->code); i++) {
        const InstructionStats *stats = instructions->pdata[i];
        body->iterations = fmax(body->iterations, stats->body ? 0 : stats->executions);
        for (int way = 0; way < TOP_K; way++) {
            const InstructionStats *from = stats->before.instructions[way];
            if (from && !body_holds(body, from->code) && from->instruction.operation != OP_RETURN)
                body->entries += stats->executions * top_k_share(&stats->before, way);
        }
    }
}

/* Inner ranges come before the ranges that hold them, so each instruction goes to the innermost real loop. */
static void claim_instructions(GPtrArray *bodies, const GPtrArray *instructions) {
    FOR_EACH (LoopBody, body, bodies) {
        if (!body->is_loop) continue;
        count_visits(body, instructions);
        body->is_loop = fmin(body->iterations, body->laps + body->entries) >= FEWEST_TRIPS * fmax(body->entries, 1);
        for (size_t i = first_at_or_after(instructions, body->start); body->is_loop && i < instructions->len; i++) {
            InstructionStats *stats = instructions->pdata[i];
            if (!body_holds(body, stats->code)) break;
            stats->body = stats->body ?: body;
        }
    }
}

static LoopBody *callers_loop(const InstructionStats *stats) {
    for (int depth = 0; stats && depth < MAX_CALLER_DEPTH; depth++, stats = stats->caller)
        if (stats->body && stats->body->is_loop) return stats->body;
    return NULL;
}

static int slowest_first(const void *a, const void *b) {
    return larger_first((*(LoopBody *const *)a)->seconds, (*(LoopBody *const *)b)->seconds);
}

GPtrArray *bodies_form(Aggregator *aggregator) {
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    FOR_EACH_VALUE (InstructionStats, stats, aggregator->instructions)
        if (stats->time || stats->executions || stats->charged_s > 0) g_ptr_array_add(instructions, stats);
    g_ptr_array_sort(instructions, in_address_order);
    GPtrArray *bodies = g_ptr_array_new_with_free_func(body_destroy);
    find_ranges(bodies, instructions);
    claim_instructions(bodies, instructions);
    LoopBody *rest = NULL;
    FOR_EACH (InstructionStats, stats, instructions) {
        stats->body = callers_loop(stats);
        if (!stats->body) {
            const CodeAddress function = function_start(stats->code);
            if (!rest || !code_equal(&rest->start, &function)) rest = body_add(bodies, function, 0);
            stats->body = rest;
        }
        g_ptr_array_add(stats->body->instructions, stats);
        stats->body->seconds += stats->charged_s;
    }
    g_ptr_array_sort(bodies, slowest_first);
    return bodies;
}

void bodies_pool_small(GPtrArray *bodies, double least_s, guint most) {
    guint kept = 0;
    while (kept < MIN(bodies->len, most) && ((LoopBody *)bodies->pdata[kept])->seconds > least_s) kept++;
    const guint count = bodies->len;
    LoopBody *pool = body_add(bodies, (CodeAddress){0}, 0);
    for (guint i = kept; i < count; i++) {
        const LoopBody *small = bodies->pdata[i];
        pool->seconds += small->seconds;
        FOR_EACH (InstructionStats, stats, small->instructions) {
            stats->body = pool;
            g_ptr_array_add(pool->instructions, stats);
        }
    }
    g_ptr_array_remove_range(bodies, kept, count - kept + (pool->seconds <= 0));
    g_ptr_array_sort(bodies, slowest_first);
}
