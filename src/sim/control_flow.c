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
static bool fetch_misses(CodeCache *cache, const InstructionStats *stats) {
    const uint64_t line = stats->code.offset / LINE_BYTES + (uintptr_t)stats->code.module * 64;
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
    InstructionStats *calls[MAX_CALL_DEPTH];
    size_t depth = 0;
    for (size_t i = 0; i < trace->count; i++) {
        InstructionStats *stats = trace->steps[i].stats, *caller = depth ? calls[(depth - 1) % MAX_CALL_DEPTH] : NULL;
        if (caller && (vote(&stats->caller_votes, stats->caller == caller) || !stats->caller)) stats->caller = caller;
        if (stats->instruction.operation == OP_CALL) calls[depth++ % MAX_CALL_DEPTH] = stats;
        if (stats->instruction.operation == OP_RETURN && depth) depth--;
    }
}

void follow_flow(const Trace *trace, const Geometry *geometry) {
    g_autofree CodeCache *cache = g_new0(CodeCache, 1);
    g_autoptr(GHashTable) seen = cache->seen = g_hash_table_new(NULL, NULL);
    cache->sets = CLAMP(geometry->l1_code_bytes / LINE_BYTES / CODE_WAYS, 1, MAX_CODE_SETS);
    uint32_t jump_sites = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const TraceStep *step = &trace->steps[i];
        InstructionStats *stats = step->stats;
        const bool missed = fetch_misses(cache, stats);
        if (stats->last_replay != trace->number) stats->replays++, stats->last_replay = trace->number;
        if ((step->flags & STEP_TAKEN) && stats->last_jump_replay != trace->number)
            jump_sites++, stats->last_jump_replay = trace->number;
        if (i > 0) top_k_add(&stats->before, step[-1].stats);
        if (i < trace->warm) continue;
        stats->executions++;
        stats->verified_executions += trace->verified;
        stats->code_misses += missed;
        stats->denormals += (step->flags & STEP_DENORMAL) != 0;
        stats->code_lines = MAX(stats->code_lines, g_hash_table_size(seen));
        stats->jump_sites = MAX(stats->jump_sites, jump_sites);
    }
    follow_calls(trace);
}
