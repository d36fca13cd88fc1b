#include "sim/instruction_stats.h"

enum { MAX_TRACED_INSTRUCTIONS = 60000, MAX_INSTRUCTIONS = 90000 };

/* A newcomer takes the place and the count of the rarest, so a frequent instruction is never missed. */
void top_k_add(TopK *top_k, InstructionStats *stats) {
    int place = 0;
    for (int i = 0; i < TOP_K && top_k->instructions[place] != stats; i++)
        if (top_k->instructions[i] == stats || top_k->counts[i] < top_k->counts[place]) place = i;
    top_k->instructions[place] = stats;
    top_k->counts[place]++;
}

InstructionStats *top_k_leader(const TopK *top_k) {
    int leader = 0;
    for (int i = 1; i < TOP_K; i++)
        if (top_k->counts[i] > top_k->counts[leader]) leader = i;
    return top_k->instructions[leader];
}

static void instruction_destroy(InstructionStats *stats) {
    g_free(stats->time);
    if (stats->access) schema_destroy(&sharing_schema, stats->access->sharing);
    g_free(stats->access);
    g_free(stats->branch);
    g_free(stats);
}

double top_k_share(const TopK *top_k, int place) {
    double total = 0;
    for (int i = 0; i < TOP_K; i++) total += top_k->counts[i];
    return ratio(top_k->counts[place], total);
}

GHashTable *instruction_table_create(void) {
    return g_hash_table_new_full(code_hash, code_equal, (GDestroyNotify)instruction_destroy, NULL);
}

InstructionStats *instruction_add(GHashTable *table, CodeAddress code, bool sampled) {
    InstructionStats *stats = instruction_find(table, code);
    if (stats || !code.module || g_hash_table_size(table) >= (sampled ? MAX_INSTRUCTIONS : MAX_TRACED_INSTRUCTIONS))
        return stats;
    stats = g_new0(InstructionStats, 1);
    stats->code = code;
    g_hash_table_add(table, stats);
    return stats;
}
