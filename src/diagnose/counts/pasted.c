#include "diagnose/counts/pasted.h"

#include "diagnose/counts/checks.h"
#include "diagnose/counts/totals.h"
#include "metrics/hybrid.h"

#include <string.h>

static bool is_known(const Run *run, const char *name) {
    g_autofree char *on_a_core_type = g_strdup_printf("/%s/", name);
    FOR_EACH (const Metric, metric, run->metrics)
        if (g_str_equal(metric->name, name) || g_str_has_suffix(metric->name, on_a_core_type)) return true;
    return false;
}

static void adopt(Run *run, const char *name, double value, const char *unit) {
    const MetricDefinition *definition = metric_definition(name);
    if (is_known(run, name) || (definition && (value < definition->least || value > definition->most))) return;
    if (g_strcmp0(unit, "share") == 0 && value > 1) return;
    Metric *metric = metric_add(run->metrics, name, value, SOURCE_IMPORTED);
    metric->unit = g_strdup(unit);
    if (!definition) return;
    metric->standing = value > definition->high  ? STANDING_HIGH
                       : value < definition->low ? STANDING_LOW
                                                 : STANDING_NORMAL;
    metric->level = catalog_level(catalog_generic(), definition) ?: UNKNOWN;
}

/* The reader keeps the first set of shares, which on a hybrid CPU is the large cores'. */
static bool ran_on_small_cores(const Run *run) {
    FOR_EACH (const Count, count, run->counts)
        if (strstr(count->name, "cpu_atom") && count->value > 0 && count->coverage > 0.5) return true;
    return false;
}

static bool has_dead_counters(const Run *run) {
    FOR_EACH (const Count, count, run->counts)
        if (count->reason && g_str_equal(count->reason, DEAD_COUNTER)) return true;
    return false;
}

void counts_complete_paste(Run *run) {
    g_autoptr(GPtrArray) printed = g_steal_pointer(&run->metrics);
    run->metrics = g_ptr_array_new_with_free_func(metric_schema.destroy);
    check_counts(run);
    const bool system_wide = totals_of(run).system_wide, small_cores = ran_on_small_cores(run);
    hybrid_add_totals(run->counts, system_wide);
    metrics_fill(run);
    if (has_dead_counters(run)) return;
    FOR_EACH (const Metric, metric, printed) {
        const MetricDefinition *definition = metric_definition(metric->name);
        if (small_cores && !system_wide && (!definition || definition->parent)) continue;
        adopt(run, metric->name, metric->value, metric->unit);
        if (g_str_equal(metric->name, "cpi")) adopt(run, "ipc", 1 / metric->value, NULL);
    }
    if (system_wide && metric_principal(run->metrics, "clock_ghz"))
        texts_add(run->warnings, "Whole CPUs were counted, so clock_ghz is a mean that takes in their idle time.");
}
