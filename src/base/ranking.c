#include "base/ranking.h"

#include <string.h>

static int heavier_first(const void *a, const void *b, void *weigher) {
    const Weigher weigh = weigher;
    return larger_first(weigh(*(void *const *)a), weigh(*(void *const *)b));
}

GPtrArray *heaviest_values(GHashTable *table, Weigher weigh, guint most) {
    GPtrArray *values = g_ptr_array_new();
    FOR_EACH_VALUE (void, value, table)
        if (weigh(value) > 0) g_ptr_array_add(values, value);
    g_ptr_array_sort_with_data(values, heavier_first, weigh);
    g_ptr_array_set_size(values, MIN(values->len, most));
    return values;
}

void thin_out(GHashTable *table, Weigher weigh) {
    g_autoptr(GPtrArray) kept = heaviest_values(table, weigh, g_hash_table_size(table) / 2);
    const double least = kept->len ? weigh(kept->pdata[kept->len - 1]) : INFINITY;
    guint ties = 0;
    FOR_EACH (const void, value, kept) ties += weigh(value) == least;
    void *value;
    for (GHashTableIter each = iterator_over(table); g_hash_table_iter_next(&each, NULL, &value);) {
        const double weight = weigh(value);
        if (weight == least && ties)
            ties--;
        else if (weight <= least)
            g_hash_table_iter_remove(&each);
    }
}

void *tally_for(GHashTable *set, const void *key, size_t key_size, size_t size, guint most, Weigher weigh) {
    void *tally = g_hash_table_lookup(set, key);
    if (tally) return tally;
    if (g_hash_table_size(set) >= most) thin_out(set, weigh);
    tally = memcpy(g_malloc0(size), key, key_size);
    g_hash_table_add(set, tally);
    return tally;
}
