#include "metrics/scope.h"

#include "metrics/spelling.h"

#include <string.h>

enum { MAX_SCOPES = 32 }; /* real CPUs have three core types at most */

static void scope_destroy(void *record) {
    Scope *scope = record;
    g_hash_table_unref(scope->counts);
    g_free(scope);
}

static Scope *scope_for(GPtrArray *scopes, const Spelling *spelling) {
    FOR_EACH (Scope, scope, scopes)
        if (scope->core_type == spelling->core_type && scope->privilege == spelling->privilege) return scope;
    if (scopes->len == MAX_SCOPES) return NULL;
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){spelling->core_type, spelling->privilege,
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    g_ptr_array_add(scopes, scope);
    return scope;
}

static void scope_add(Scope *scope, const char *key, const Count *count) {
    GPtrArray *same = g_hash_table_lookup(scope->counts, key);
    if (!same) g_hash_table_insert(scope->counts, (void *)key, same = g_ptr_array_new());
    g_ptr_array_add(same, (void *)count);
}

static const char *key_at_level(const Spelling *spelling) {
    if (!spelling->in_core || !*spelling->privilege) return spelling->key;
    g_autofree char *key = g_strjoin(":", spelling->key, spelling->privilege, NULL);
    return g_intern_string(key);
}

/* A formula may name a level of its own, as in cycles:k over cycles. */
static const GPtrArray *counts_of(const Scope *scope, const char *event) {
    const Spelling spelling = spelling_of(event);
    return g_hash_table_lookup(scope->counts, key_at_level(&spelling));
}

static double coverage_of(const Count *count) {
    return isnan(count->coverage) ? 1 : count->coverage;
}

static int breadth(const Scope *scope) {
    return !*scope->privilege ? 2 : *scope->privilege == 'u';
}

static int principal_first(const void *a, const void *b) {
    const Scope *first = *(Scope *const *)a, *second = *(Scope *const *)b;
    /* Counts that name no core type, beside others that do, are the totals. */
    return larger_first(breadth(first), breadth(second)) ?: larger_first(!*first->core_type, !*second->core_type) ?: larger_first(first->weight, second->weight);
}

/* These happen in the kernel, so a count of user space alone is 0 whatever the program did. */
static bool is_blind(const Spelling *spelling) {
    return *spelling->privilege && !strchr(spelling->privilege, 'k') &&
           (g_str_equal(spelling->key, "context-switches") || g_str_equal(spelling->key, "cpu-migrations"));
}

/* Where an event names no core PMU and others name just one, they were all counted by that one. */
static const char *only_core_type(const GPtrArray *counts) {
    const char *none = g_intern_string(""), *only = none;
    FOR_EACH (const Count, count, counts) {
        const char *type = spelling_of(count->name).core_type;
        if (type == none || type == only || isnan(count->value)) continue;
        if (only != none) return none;
        only = type;
    }
    return only;
}

GPtrArray *scopes_of(const GPtrArray *counts) {
    GPtrArray *scopes = g_ptr_array_new_with_free_func(scope_destroy);
    const char *usual_type = only_core_type(counts);
    FOR_EACH (const Count, count, counts) {
        Spelling spelling = spelling_of(count->name);
        if (!*spelling.core_type) spelling.core_type = usual_type;
        Scope *scope = spelling.in_core && !isnan(count->value) ? scope_for(scopes, &spelling) : NULL;
        if (!scope) continue;
        scope_add(scope, spelling.key, count);
        scope->weight = fmax(scope->weight, isnan(count->running_s) ? coverage_of(count) : count->running_s);
    }
    if (!scopes->len) scope_for(scopes, &(Spelling){.core_type = usual_type, .privilege = g_intern_string("")});
    FOR_EACH (const Count, count, counts) {
        const Spelling spelling = spelling_of(count->name);
        if (isnan(count->value) || is_blind(&spelling)) continue;
        FOR_EACH (Scope, scope, scopes)
            if (!spelling.in_core ||
                (*spelling.privilege && scope->core_type == (*spelling.core_type ? spelling.core_type : usual_type)))
                scope_add(scope, key_at_level(&spelling), count);
    }
    g_ptr_array_sort(scopes, principal_first);
    return scopes;
}

const Count *scope_find(const Scope *scope, const char *event, int64_t group) {
    const GPtrArray *same = counts_of(scope, event);
    const Count *best = NULL;
    if (!same) return NULL;
    FOR_EACH (const Count, count, same) {
        if (group != UNKNOWN && count->group == group) return count;
        if (!best || coverage_of(count) > coverage_of(best)) best = count;
    }
    return best;
}

int64_t scope_best_group(const Scope *scope, const GPtrArray *events) {
    g_autoptr(GHashTable) votes = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t best = UNKNOWN;
    guint most = 0;
    FOR_EACH (const char, event, events) {
        const GPtrArray *same = counts_of(scope, event);
        if (!same) continue;
        FOR_EACH (Count, count, same) {
            const guint held = GPOINTER_TO_UINT(g_hash_table_lookup(votes, &count->group)) + 1;
            g_hash_table_insert(votes, &count->group, GUINT_TO_POINTER(held));
            if (held > most) best = count->group;
            most = MAX(most, held);
        }
    }
    return best;
}
