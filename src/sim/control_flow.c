/* How control moved through the code. */
#include "sim/trace.h"

enum { MAX_CALL_DEPTH = 128, CODE_WAYS = 8, MAX_CODE_SETS = 512 };

typedef struct {
    uint64_t lines[MAX_CODE_SETS][CODE_WAYS]; /* most recent first */
    size_t sets;
    uint64_t last_line;
    GHashTable *seen;
} CodeCache;

/* Whether fetching the instruction evicts other code. Filling an empty way says only that the replay is young. */
static bool fetch_misses(CodeCache *cache, const Spot *spot) {
    const uint64_t line = spot->code.offset / LINE_BYTES + (uintptr_t)spot->code.module * 64;
    if (line == cache->last_line) return false;
    uint64_t *ways = cache->lines[line % cache->sets], moving = cache->last_line = line;
    for (int way = 0; way < CODE_WAYS; way++) {
        const uint64_t displaced = ways[way];
        ways[way] = moving;
        if ((moving = displaced) == line) return false;
    }
    g_hash_table_add(cache->seen, (void *)line);
    return moving != 0;
}

static void follow_calls(const Trace *trace) {
    Spot *calls[MAX_CALL_DEPTH];
    size_t depth = 0;
    for (size_t i = 0; i < trace->count; i++) {
        Spot *spot = trace->steps[i].spot, *caller = depth ? calls[(depth - 1) % MAX_CALL_DEPTH] : NULL;
        if (caller && (vote(&spot->caller_votes, spot->caller == caller) || !spot->caller)) spot->caller = caller;
        if (spot->instruction.operation == OP_CALL) calls[depth++ % MAX_CALL_DEPTH] = spot;
        if (spot->instruction.operation == OP_RETURN && depth) depth--;
    }
}

void follow_flow(const Trace *trace, const Geometry *geometry) {
    g_autofree CodeCache *cache = g_new0(CodeCache, 1);
    g_autoptr(GHashTable) seen = cache->seen = g_hash_table_new(NULL, NULL);
    cache->sets = CLAMP(geometry->l1_code_bytes / LINE_BYTES / CODE_WAYS, 1, MAX_CODE_SETS);
    uint32_t jump_sites = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const TraceStep *step = &trace->steps[i];
        Spot *spot = step->spot;
        const bool missed = fetch_misses(cache, spot);
        if (spot->last_replay != trace->number) spot->replays++, spot->last_replay = trace->number;
        if ((step->flags & STEP_TAKEN) && spot->last_jump_replay != trace->number)
            jump_sites++, spot->last_jump_replay = trace->number;
        if (i > 0) favourites_add(&spot->before, step[-1].spot);
        if (i < trace->warm) continue;
        spot->executions++;
        spot->code_misses += missed;
        spot->denormals += (step->flags & STEP_DENORMAL) != 0;
        spot->code_lines = MAX(spot->code_lines, g_hash_table_size(seen));
        spot->jump_sites = MAX(spot->jump_sites, jump_sites);
    }
    follow_calls(trace);
}
