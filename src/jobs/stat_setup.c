#include "jobs/stat_setup.h"

#include "count/known_events.h"
#include "count/trial.h"

#include <string.h>

static void remove_events_if(Plan *plan, bool (*unwanted)(Plan *, guint)) {
    for (guint i = plan->events->len; i--;)
        if (unwanted(plan, i)) g_ptr_array_remove_index(plan->events, i);
}

static bool is_absent_stall(Plan *plan, guint index) {
    Event *event = plan->events->pdata[index];
    return g_str_has_prefix(event->key, "stalled-") && !event_check(plan->pmus, event);
}

static bool is_repeat(Plan *plan, guint index) {
    for (guint i = 0; i < index; i++)
        if (g_str_equal(((Event *)plan->events->pdata[i])->name, ((Event *)plan->events->pdata[index])->name))
            return true;
    return false;
}

static const char *clock_for(const StatRequest *request) {
    return stat_counts_cpus(request) ? "cpu-clock" : "task-clock";
}

/* The same events as perf's, in its order. */
static bool add_events(const StatRequest *request, Plan *plan, GError **error) {
    static const char *const details[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
        "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
    if (!request->events && !request->metrics && !request->topdown_level && !request->no_events) {
        events_parse(plan->pmus, clock_for(request), plan->events, NULL);
        events_parse(plan->pmus, "context-switches,cpu-migrations,page-faults", plan->events, NULL);
        if (!request->simulate)
            events_parse(plan->pmus,
                         "cycles,stalled-cycles-frontend,stalled-cycles-backend,instructions,branches,branch-misses",
                         plan->events, NULL);
        remove_events_if(plan, is_absent_stall);
    }
    if (request->events && !events_parse(plan->pmus, request->events, plan->events, error)) return false;
    for (size_t i = 0; i < MIN((size_t)request->detail, G_N_ELEMENTS(details)); i++)
        events_parse(plan->pmus, details[i], plan->events, NULL);
    /* perf pairs events with cgroups, so its users repeat an event for each; here every event is counted in all. */
    if (request->cgroups) remove_events_if(plan, is_repeat);
    return true;
}

/* Rates need the CPU time, which only a clock gives for an interval or for a process that is not our child. */
static void add_clock(const StatRequest *request, Plan *plan) {
    FOR_EACH (const Event, event, plan->events)
        if (g_str_equal(event->key, clock_for(request))) return;
    events_parse(plan->pmus, clock_for(request), plan->events, NULL);
}

static bool fail_for_unknown_metric(const Pmus *pmus, const char *word, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    texts_add(names, "TopdownL1");
    texts_add(names, "TopdownL2");
    FOR_EACH (const Catalog, catalog, pmus->catalogs)
        FOR_EACH (const MetricDefinition, metric, catalog->metrics) {
            g_auto(GStrv) sets = g_strsplit(metric->sets ?: "", ";", -1);
            if (metric->title) texts_add(names, "%s", metric->name);
            for (char **set = sets; *set; set++) texts_add(names, "%s", *set);
        }
    fail_with_nearest("metric", word, names, error);
    g_prefix_error(error, "%s: ", word);
    return false;
}

static bool add_metrics(Plan *plan, const char *word, Run *run, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Catalog, catalog, plan->pmus->catalogs) catalog_select(catalog, word, names);
    if (!names->len) return fail_for_unknown_metric(plan->pmus, word, error);
    g_autoptr(GString) lacking = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *reason = NULL;
    FOR_EACH (char, name, names) {
        const char *obstacle;
        if (!g_hash_table_add(seen, name)) continue;
        const MetricDefinition *built_in = catalog_metric(plan->pmus->catalogs->pdata[0], name);
        if (plan_add_metric(plan, name, &obstacle))
            texts_add(run->counting->asked, "%s", name);
        else if (!built_in || !built_in->optional || g_ascii_strcasecmp(name, word) == 0)
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", name);
        reason = reason ?: obstacle;
    }
    if (lacking->len) texts_add(run->warnings, "Not available here (%s): %s.", reason ?: NO_EVENTS_KNOWN, lacking->str);
    return true;
}

static void apply_privilege(const StatRequest *request, Plan *plan) {
    FOR_EACH (Event, event, plan->events) {
        if (!request->privilege || *event->privilege || event->timer || event->user_only) continue;
        event->attr.exclude_kernel = *request->privilege == 'u';
        event->attr.exclude_user = *request->privilege == 'k';
        event->attr.exclude_hv = true;
        event->privilege = g_intern_string(request->privilege);
        event_append_modifiers(event, request->privilege);
    }
}

Plan *stat_plan(const StatRequest *request, Pmus *pmus, Run *run, GError **error) {
    if (request->tables && !pmus_load_tables(pmus, request->tables, run->warnings, error)) return NULL;
    const bool core_wide = request->all_cpus && !request->cpus && !request->cgroups && request->breakdown != BY_CPU;
    g_autoptr(Plan) plan = plan_create(pmus, core_wide);
    if (!add_events(request, plan, error)) return NULL;
    g_autofree char *list = request->topdown_level ? g_strdup_printf("TopdownL%d,%s", MIN(request->topdown_level, 9),
                                                                     request->metrics ?: "")
                                                   : g_strdup(request->metrics);
    g_auto(GStrv) words = list_words(list);
    if (*words) add_clock(request, plan);
    for (char **word = words; *word; word++)
        if (!add_metrics(plan, *word, run, error)) return NULL;
    apply_privilege(request, plan);
    plan_arrange(plan, !request->no_multiplex);
    return g_steal_pointer(&plan);
}

bool stat_target_lives(const StatRequest *request) {
    return stat_counts_cpus(request) || any_task_lives(request->processes, true) ||
           any_task_lives(request->threads, false);
}

static bool add_cpus(const StatRequest *request, Target *target, GError **error) {
    g_autoptr(Cpus) cpus = cpus_chosen(request->cpus, error);
    if (!cpus) return false;
    if (!request->cgroups) return target_add_cpus(target, cpus, NULL, error);
    g_auto(GStrv) cgroups = list_words(request->cgroups);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **cgroup = cgroups; *cgroup; cgroup++)
        if (g_hash_table_add(seen, *cgroup) && !target_add_cpus(target, cpus, *cgroup, error)) return false;
    return *cgroups || fail(error, "the list of cgroups is empty");
}

static char *describe_target(const StatRequest *request) {
    if (request->cgroups)
        return g_strdup_printf("cgroup %s%s%s", request->cgroups, request->cpus ? " on CPU " : "", request->cpus ?: "");
    if (stat_counts_cpus(request))
        return request->cpus ? g_strconcat("CPU ", request->cpus, NULL) : g_strdup("all CPUs");
    if (request->processes && request->threads)
        return g_strdup_printf("process %s and thread %s", request->processes, request->threads);
    return g_strconcat(request->processes ? "process " : "thread ", request->processes ?: request->threads, NULL);
}

Target *stat_target(const StatRequest *request, Run *run, GError **error) {
    g_autoptr(Target) target = target_create(request->breakdown, !request->no_inherit);
    if (stat_counts_command(request)) {
        target_add_thread(target, 0);
        return g_steal_pointer(&target);
    }
    run->counting->target = describe_target(request);
    run->counting->whole_cpus = stat_counts_cpus(request) && !request->cgroups;
    const bool found = stat_counts_cpus(request) ? add_cpus(request, target, error)
                                                 : target_add_tasks(target, request->processes, true, error) &&
                                                       target_add_tasks(target, request->threads, false, error);
    return found ? g_steal_pointer(&target) : NULL;
}
