#include "count/needs.h"

#include "count/trial.h"
#include "metrics/spelling.h"

enum { MAX_NESTING = 16 };

typedef struct {
    Needs *needs;
    GHashTable
        *used; /* MetricDefinition -> the names that it rests on; NULL while that is being found, or if it fails */
    int nesting;
} Search;

static Event *find_among(const Needs *needs, const GPtrArray *events, const Spelling *spelling) {
    const char *privilege = *spelling->privilege ? spelling->privilege : needs->privilege;
    FOR_EACH (Event, event, events)
        if (event->key == spelling->key && !event->braces && !event->attr.pinned &&
            (!event->core || (event->core == needs->core && event->privilege == privilege)))
            return event;
    return NULL;
}

static Event *event_named(Needs *needs, const char *name) {
    const Spelling spelling = spelling_of(name);
    Event *event = find_among(needs, needs->events, &spelling);
    if (event || !needs->candidates) return event;
    event = find_among(needs, needs->candidates, &spelling);
    if (!event && (event = event_for_formula(needs->pmus, needs->core, name)))
        g_ptr_array_add(needs->candidates, event);
    return event;
}

static FormulaValue event_value(void *context, const char *name) {
    Needs *needs = ((Search *)context)->needs;
    Event *event = event_named(needs, name);
    const bool works = event && (needs->candidates ? event_check(needs->pmus, event) : !event->status);
    if (event && !works) needs->obstacle = event->reason;
    if (!event && needs->candidates && !needs->core->listed && spelling_of(name).in_core && !needs->pmus->on_paper)
        needs->obstacle = core_health(needs->pmus, needs->core).reason;
    return (FormulaValue){NAN, works ? NULL : name};
}

static FormulaValue metric_value(void *context, const MetricDefinition *metric) {
    Search *search = context;
    if (!g_hash_table_contains(search->used, metric) && search->nesting < MAX_NESTING) {
        g_hash_table_insert(search->used, (void *)metric, NULL);
        const Expansion expansion = {search->needs->core->catalog, &search->needs->constants, event_value, metric_value,
                                     search};
        g_autoptr(GPtrArray) used = g_ptr_array_new();
        search->nesting++;
        if (!expand_metric(&expansion, metric, used).missing)
            g_hash_table_insert(search->used, (void *)metric, g_steal_pointer(&used));
        search->nesting--;
    }
    return (FormulaValue){NAN, g_hash_table_lookup(search->used, metric) ? NULL : metric->name};
}

static void gather(Search *search, const MetricDefinition *metric, GPtrArray *sets) {
    g_autoptr(GPtrArray) used = NULL;
    if (!g_hash_table_steal_extended(search->used, metric, NULL, (void **)&used) || !used) return;
    GPtrArray *set = g_ptr_array_new();
    g_ptr_array_add(sets, set);
    FOR_EACH (const char, name, used) {
        const MetricDefinition *share = catalog_metric(search->needs->core->catalog, name);
        Event *event = share ? NULL : event_named(search->needs, name);
        if (share) gather(search, share, sets);
        if (event && !g_ptr_array_find(set, event, NULL)) g_ptr_array_add(set, event);
    }
}

static void free_names(void *names) {
    if (names) g_ptr_array_unref(names);
}

bool needs_of_metric(Needs *needs, const MetricDefinition *metric, GPtrArray *sets) {
    g_autoptr(GHashTable) used = g_hash_table_new_full(NULL, NULL, NULL, free_names);
    Search search = {needs, used};
    needs->obstacle = NULL;
    if (metric_value(&search, metric).missing) return false;
    gather(&search, metric, sets);
    return true;
}
