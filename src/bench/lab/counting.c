/* Counts are taken after the times, so that counting cannot disturb them, and in as many passes as the counters need:
 * a trial is too short to be multiplexed. */
#include "bench/lab/entry.h"
#include "count/count_aggregator.h"
#include "linux/perf.h"

#include <unistd.h>

/* Reading the counters is counted too, so a loop runs for longer than when it is timed. */
enum { COUNTED_TRIALS = 3, LONGER = 20 };

typedef struct {
    Plan *plan;
    Target *target;
    Counters *counters;
} Pass;

/* A list of Count, for one unit of work. */
static GPtrArray *count_trial(const Pass *pass, const LabEntry *entry, int batch) {
    LabEntry longer = *entry;
    longer.repeats *= LONGER;
    entry_warm(entry, batch);
    g_autoptr(GArray) before = counters_read(pass->counters);
    const Effort effort = entry_run(&longer, batch);
    g_autoptr(GArray) readings = counters_read(pass->counters);
    readings_add(readings, before, -1);
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(pass->plan, pass->target);
    count_aggregator_add(aggregator, readings, (Times){effort.seconds, NAN, NAN});
    GPtrArray *counts = g_ptr_array_new_with_free_func(count_schema.destroy);
    g_autoptr(GPtrArray) metrics = g_ptr_array_new_with_free_func(metric_schema.destroy);
    count_aggregator_total(aggregator, counts, metrics);
    FOR_EACH (Count, count, counts) count->value = effort.units > 0 ? count->value / effort.units : NAN;
    return counts;
}

static void count_entry(const Pass *pass, const LabEntry *entry) {
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (int batch = 0; batch < COUNTED_TRIALS; batch++) g_ptr_array_add(trials, count_trial(pass, entry, batch));
    FOR_EACH (const Count, count, (GPtrArray *)trials->pdata[0]) {
        double values[COUNTED_TRIALS] = {0};
        FOR_EACH (const GPtrArray, trial, trials) values[trial_index] = count_find(trial, count->name)->value;
        const Spread spread = spread_of(values, COUNTED_TRIALS);
        GPtrArray *counts = entry->condition->counts;
        if (!isnan(spread.median) && isnan(quantity_named(counts, count->name).value))
            quantity_add(counts, count->name, spread.median, spread.least, spread.most, count->source);
    }
}

static void warn_of_missing_events(const Lab *lab, const Plan *plan) {
    FOR_EACH (const Event, event, plan->events)
        if (event->status) texts_add(lab->warnings, "%s was not counted: %s.", event->name, event->reason ?: "refused");
}

static bool count_passes(Lab *lab, Plan *plan, GError **error) {
    g_autoptr(Target) target = target_create(BY_NOTHING, false);
    if (lab->counted_thread)
        target_add_thread(target, lab->counted_thread);
    else
        target_add_process(target, getpid());
    perf_allow_many_events();
    for (int pass = 0; pass < plan->passes; pass++) {
        g_autoptr(Counters) counters = counters_open(plan, target, pass, false, error);
        if (!counters) return false;
        counters_start(counters);
        FOR_EACH (const LabEntry, entry, lab->entries) count_entry(&(Pass){plan, target, counters}, entry);
    }
    return true;
}

void entries_count(Lab *lab) {
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(Plan) plan = plan_create(pmus, false);
    g_autoptr(GError) error = NULL;
    g_autofree char *events = g_strjoin(",", "cycles,instructions", lab->events, NULL);
    if (events_parse(pmus, events, plan->events, &error)) {
        plan_arrange(plan, false);
        if (count_passes(lab, plan, &error)) warn_of_missing_events(lab, plan);
    }
    if (error) lab->experiment->uncounted = g_strdup(error->message);
}
