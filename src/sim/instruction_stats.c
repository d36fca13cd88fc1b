#include "sim/instruction_stats.h"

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

void instruction_destroy(InstructionStats *stats) {
    g_free(stats->time);
    if (stats->access) schema_destroy(&sharing_schema, stats->access->sharing);
    g_free(stats->access);
    g_free(stats->branch);
    g_free(stats);
}

guint code_hash(const void *code) {
    const CodeAddress *address = code;
    return (guint)(address->offset * 2654435761U) ^ g_direct_hash(address->module);
}

gboolean code_equal(const void *a, const void *b) {
    const CodeAddress *first = a, *second = b;
    return first->module == second->module && first->offset == second->offset;
}

double top_k_share(const TopK *top_k, int place) {
    double total = 0;
    for (int i = 0; i < TOP_K; i++) total += top_k->counts[i];
    return ratio(top_k->counts[place], total);
}
