#include "count/known_events.h"

#include "base/nearness.h"
#include "count/generic_events.h"
#include "count/pfm.h"
#include "count/trace_events.h"
#include "linux/sysroot.h"

#include <string.h>

enum { MOST_EDITS = 26, SUGGESTIONS = 3 };

typedef struct {
    GPtrArray *countables;
    GHashTable *seen;
} Listing;

static void add_once(Listing *listing, const char *name, const char *kind, const char *meaning) {
    if (g_hash_table_add(listing->seen, g_strdup(name))) countable_add(listing->countables, name, kind, meaning);
}

static void add_from_pfm(void *listing, const char *name, const char *meaning) {
    add_once(listing, name, "vendor", meaning);
}

static void add_from_sysfs(Listing *listing, const char *pmu) {
    static const char *const attributes[] = {".scale", ".unit", ".per-pkg", ".snapshot", NULL};
    const char *last = strrchr(pmu, '_');
    const bool numbered = g_str_has_prefix(pmu, "uncore_") && g_ascii_isdigit(last[1]);
    g_autoptr(GPtrArray) files = sysroot_list(PMU_DIRECTORY "/%s/events", pmu);
    FOR_EACH (const char, file, files) {
        if (g_strv_contains(attributes, strrchr(file, '.') ?: "")) continue;
        g_autofree char *name =
            g_strdup_printf("%.*s/%s/", (int)(numbered ? (size_t)(last - pmu) : strlen(pmu)), pmu, file);
        add_once(listing, name, "kernel PMU", NULL);
    }
}

void known_events_list(Pmus *pmus, GPtrArray *countables) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Listing listing = {countables, seen};
    generic_events_list(countables);
    FOR_EACH (const char, pmu, pmus->names) add_from_sysfs(&listing, pmu);
    FOR_EACH (const Catalog, catalog, pmus->catalogs)
        FOR_EACH (const EventDefinition, event, catalog->events)
            add_once(&listing, event->name, "vendor", catalog_event(catalog, event->name)->meaning);
    pfm_each_event(add_from_pfm, &listing);
    g_autoptr(GPtrArray) tracepoints = events_create();
    tracepoints_find("*:*", tracepoints);
    FOR_EACH (const Event, tracepoint, tracepoints)
        if (!tracepoint->status) add_once(&listing, tracepoint->name, "tracepoint", NULL);
}

bool fail_with_nearest(const char *what, const char *name, const GPtrArray *known_names, GError **error) {
    const int farthest = (int)MIN(1 + strlen(name) / 4, MOST_EDITS);
    g_autofree int *distances = g_new(int, known_names->len);
    FOR_EACH (const char, known, known_names) {
        const int distance = edits_between(name, known);
        distances[known_index] = strcasestr(known, name) ? MIN(distance, farthest) : distance;
    }
    const char *nearest[SUGGESTIONS + 1] = {0};
    for (int distance = 0, found = 0; distance <= farthest; distance++)
        FOR_EACH (const char, known, known_names)
            if (distances[known_index] == distance && found < SUGGESTIONS && !g_strv_contains(nearest, known))
                nearest[found++] = known;
    g_autofree char *names = g_strjoinv(", ", (char **)nearest);
    return *names ? fail(error, "no such %s here; nearest: %s", what, names)
                  : fail(error, "no such %s here (cpuwhy list shows them all)", what);
}

bool fail_for_unknown_event(Pmus *pmus, const char *name, GError **error) {
    if (!error) return false;
    g_autoptr(GPtrArray) countables = g_ptr_array_new_with_free_func(countable_schema.destroy);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    known_events_list(pmus, countables);
    FOR_EACH (const Countable, countable, countables) g_ptr_array_add(names, countable->name);
    return fail_with_nearest("event", name, names, error);
}
