#include "jobs/list.h"

#include "count/generic_events.h"
#include "count/known_events.h"
#include "count/needs.h"
#include "count/plan.h"
#include "count/trace_events.h"
#include "count/trial.h"
#include "linux/sysroot.h"

#include <fnmatch.h>
#include <string.h>

/* perf's words for the kinds of event; NULL for any other word. */
static const char *kinds_named(const char *word) {
    static const char *const names[][2] = {{"sw", "software"},
                                           {"software", "software"},
                                           {"hw", "hardware"},
                                           {"hardware", "hardware"},
                                           {"hwcache", "cache"},
                                           {"tracepoint", "tracepoint"},
                                           {"pmu", "kernel PMU|vendor"},
                                           {"metric", "metric|table metric"},
                                           {"metricgroup", "metric|table metric"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(word, names[i][0])) return names[i][1];
    return NULL;
}

static bool matches_word(const Countable *item, const char *word) {
    g_auto(GStrv) kinds = kinds_named(word) ? g_strsplit(kinds_named(word), "|", -1) : NULL;
    if (kinds) return g_strv_contains((const char *const *)kinds, item->kind);
    if (strpbrk(word, "*?[")) return fnmatch(word, item->name, FNM_CASEFOLD) == 0;
    const char *texts[] = {item->name, item->kind, item->sets, item->meaning};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i] && strcasestr(texts[i], word)) return true;
    return false;
}

static bool matches(const Countable *item, char *const *words) {
    for (char *const *word = words; *word; word++)
        if (matches_word(item, *word)) return true;
    return !*words;
}

static void describe_event(Pmus *pmus, Event *event, Countable *item) {
    g_autofree char *encoding = event_encoding(event), *earlier = item->definition;
    item->definition = earlier ? g_strjoin("; ", earlier, encoding, NULL) : g_steal_pointer(&encoding);
    item->works |= event_check(pmus, event);
    g_free(item->reason);
    item->reason = item->works ? NULL : g_strdup(event->reason);
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so the first answers for them all. */
static void check_event(Pmus *pmus, Countable *item, const Countable **first_tracepoint) {
    const bool tracepoint = g_str_equal(item->kind, "tracepoint");
    if (tracepoint && *first_tracepoint) {
        item->works = (*first_tracepoint)->works;
        item->reason = g_strdup((*first_tracepoint)->reason);
        return;
    }
    if (tracepoint) *first_tracepoint = item;
    g_autoptr(GPtrArray) events = events_create();
    if (!events_parse(pmus, item->name, events, NULL))
        item->reason = g_strdup("its PMU, or a term that it needs, is missing");
    FOR_EACH (Event, event, events) describe_event(pmus, event, item);
}

static void list_events(Pmus *pmus, char *const *words, GPtrArray *items) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    known_events_list(pmus, known);
    const Countable *first_tracepoint = NULL;
    FOR_EACH (Countable, item, known) {
        if (!matches(item, words)) {
            schema_destroy(&countable_schema, item);
            continue;
        }
        check_event(pmus, item, &first_tracepoint);
        g_ptr_array_add(items, item);
    }
}

static Countable *describe_metric(const Catalog *catalog, const MetricDefinition *metric, GPtrArray *items) {
    g_autofree char *name =
        *catalog->core_type ? g_strdup_printf("%s/%s/", catalog->core_type, metric->name) : g_strdup(metric->name);
    Countable *item = countable_add(items, name, metric->from_table ? "table metric" : "metric", metric->meaning);
    const int level = catalog_level(catalog, metric);
    item->definition = g_strdup(metric->text);
    item->normal = definition_normal_range(metric);
    item->sets = level ? g_strdup_printf("TopdownL%d", level) : g_strdup(metric->sets);
    return item;
}

static void list_metrics(Pmus *pmus, char *const *words, GPtrArray *items) {
    g_autoptr(Plan) plan = plan_create(pmus, false);
    g_autoptr(GPtrArray) candidates = events_create();
    FOR_EACH (const Pmu, core, pmus->cores)
        FOR_EACH (const MetricDefinition, metric, core->catalog->metrics) {
            if (!metric->title) continue;
            Countable *item = describe_metric(core->catalog, metric, items);
            if (!matches(item, words)) {
                g_ptr_array_remove_index(items, items->len - 1);
                continue;
            }
            Needs needs = {pmus, core, g_intern_string(""), plan_constants(plan), plan->events, candidates};
            g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
            item->works = needs_of_metric(&needs, metric, sets);
            if (!item->works) item->reason = g_strdup(needs.obstacle ?: NO_EVENTS_KNOWN);
        }
}

static void describe_events(Pmus *pmus, const GPtrArray *events, GPtrArray *items) {
    FOR_EACH (Event, event, events) describe_event(pmus, event, countable_add(items, event->name, "event", NULL));
}

static bool list_given(Pmus *pmus, const char *list, GPtrArray *items, GError **error) {
    g_autoptr(GPtrArray) events = events_create();
    if (!events_parse(pmus, list, events, error)) return false;
    describe_events(pmus, events, items);
    return true;
}

/* Without tracefs there are none to match, and the user should hear why. */
static void explain_tracepoints(Pmus *pmus, const char *pattern, GPtrArray *items) {
    g_autoptr(GPtrArray) events = events_create();
    tracepoints_find(pattern, events);
    describe_events(pmus, events, items);
}

Run *list_job(const ListRequest *request, GError **error) {
    g_autoptr(Run) run = run_create("list");
    run->counting = schema_create(&counting_schema);
    GPtrArray *items = run->counting->countables;
    g_autoptr(Pmus) pmus = pmus_create();
    pmus->on_paper = !sysroot_is_host();
    if (pmus->on_paper)
        texts_add(run->warnings,
                  "The kernel was not asked: whatever this snapshot has an encoding for is said to work.");
    if (request->tables && !pmus_load_tables(pmus, request->tables, run->warnings, error)) return NULL;
    if (request->events) return list_given(pmus, request->events, items, error) ? g_steal_pointer(&run) : NULL;
    list_events(pmus, request->words, items);
    list_metrics(pmus, request->words, items);
    if (!items->len && *request->words && strchr(*request->words, ':'))
        explain_tracepoints(pmus, *request->words, items);
    if (items->len) return g_steal_pointer(&run);
    fail(error, "no event or metric here matches '%s'", *request->words);
    return NULL;
}
