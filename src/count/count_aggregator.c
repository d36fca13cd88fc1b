#include "count/count_aggregator.h"

#include "metrics/hybrid.h"
#include "metrics/metrics.h"

/* Welford's running mean and sum of squared deviations. */
typedef struct {
    double count, mean, squares;
} Average;

typedef struct {
    Average value;
    double enabled_ns, running_ns;
    bool open, evicted;
} Cell;

struct CountAggregator {
    const Plan *plan;
    const Target *target;
    Cell *cells; /* the plan's slots for each part, and then for their total */
    Average elapsed_s, user_s, kernel_s;
    Average accounts[PERF_COUNT_SW_MAX]; /* by the software event that each can stand in for */
};

static void average_add(Average *average, double value) {
    if (isnan(value)) return;
    const double step = value - average->mean;
    average->mean += step / ++average->count;
    average->squares += step * (value - average->mean);
}

static double mean_of(const Average *average) {
    return average->count ? average->mean : NAN;
}

static double variation_of(const Average *average) {
    return average->count > 1 ? ratio(sqrt(average->squares / (average->count - 1) / average->count), average->mean)
                              : NAN;
}

CountAggregator *count_aggregator_create(const Plan *plan, const Target *target) {
    CountAggregator *aggregator = g_new(CountAggregator, 1);
    *aggregator = (CountAggregator){plan, target, g_new0(Cell, (gsize)(target->parts->len + 1) * plan->slots + 1)};
    return aggregator;
}

void count_aggregator_destroy(CountAggregator *aggregator) {
    g_free(aggregator->cells);
    g_free(aggregator);
}

static void cell_add(Cell *cell, const Reading *reading) {
    cell->open |= reading->open;
    cell->evicted |= reading->evicted;
    cell->enabled_ns += reading->enabled_ns;
    /* For a cgroup the kernel may count events and leave both times at 0. */
    if (reading->evicted || (reading->running_ns <= 0 && reading->value <= 0)) return;
    cell->running_ns += reading->running_ns;
    average_add(&cell->value, reading->value * fmax(ratio(reading->enabled_ns, reading->running_ns), 1));
}

static void accounts_add(Average *accounts, Times times) {
    const struct rusage *usage = times.usage;
    average_add(&accounts[PERF_COUNT_SW_TASK_CLOCK], (times.user_s + times.kernel_s) * 1e9);
    average_add(&accounts[PERF_COUNT_SW_CONTEXT_SWITCHES], usage->ru_nvcsw + usage->ru_nivcsw);
    average_add(&accounts[PERF_COUNT_SW_PAGE_FAULTS], usage->ru_minflt + usage->ru_majflt);
    average_add(&accounts[PERF_COUNT_SW_PAGE_FAULTS_MIN], usage->ru_minflt);
    average_add(&accounts[PERF_COUNT_SW_PAGE_FAULTS_MAJ], usage->ru_majflt);
}

void count_aggregator_add(CountAggregator *aggregator, const GArray *readings, Times times) {
    const guint slots = aggregator->plan->slots, parts = aggregator->target->parts->len;
    for (guint slot = 0; slot < slots; slot++) {
        Reading total = {0};
        for (guint part = 0; part < parts; part++) {
            const Reading *reading = &g_array_index(readings, Reading, part * slots + slot);
            cell_add(&aggregator->cells[part * slots + slot], reading);
            reading_add(&total, reading, 1);
        }
        cell_add(&aggregator->cells[parts * slots + slot], &total);
    }
    average_add(&aggregator->elapsed_s, times.elapsed_s);
    average_add(&aggregator->user_s, times.user_s);
    average_add(&aggregator->kernel_s, times.kernel_s);
    if (times.usage) accounts_add(aggregator->accounts, times);
}

static Count *count_create(const Event *event) {
    Count *count = schema_create(&count_schema);
    count->name = g_strdup(event->name);
    count->unit = g_strdup(event->unit);
    count->status = event->status;
    count->reason = g_strdup(event->reason);
    return count;
}

static const char *why_not_counted(const Event *event, const Cell *cell) {
    if (cell->evicted) return "it is pinned, and no counter was free";
    if (cell->enabled_ns <= 0 && event->attr.pinned) /* the kernel forgets an eviction when the thread ends */
        return "it is pinned, and either no counter was free or nothing ran";
    if (cell->enabled_ns <= 0) return "nothing ran while it was on";
    if (event->core && *event->core->catalog->core_type) return "nothing ran on this core type while it had a counter";
    return "its turn for a counter never came; --no-multiplex gives it one";
}

static Count *count_of_cell(const Event *event, const Cell *cell) {
    Count *count = count_create(event);
    if (count->status) return count;
    if (!cell->value.count) {
        count->status = COUNT_NOT_COUNTED;
        count->reason = g_strdup(why_not_counted(event, cell));
        count->coverage = cell->enabled_ns > 0 ? 0 : NAN;
        return count;
    }
    count->value = round(cell->value.mean) * event->scale;
    count->variation = variation_of(&cell->value);
    count->coverage = cell->running_ns > 0 ? fmin(cell->running_ns / cell->enabled_ns, 1) : 1;
    count->running_s = cell->running_ns / cell->value.count * 1e-9;
    count->source = count->coverage < 1 ? SOURCE_SCALED : SOURCE_COUNTED;
    return count;
}

static Count *count_of_timer(const CountAggregator *aggregator, const Event *event) {
    const Average *time = event->timer == TIMER_ELAPSED ? &aggregator->elapsed_s
                          : event->timer == TIMER_USER  ? &aggregator->user_s
                                                        : &aggregator->kernel_s;
    Count *count = count_create(event);
    count->running_s = mean_of(time);
    count->value = round(count->running_s * 1e9);
    count->variation = variation_of(time);
    if (time->count) return count;
    count->status = COUNT_NOT_COUNTED;
    count->reason = g_strdup("it is known only when a command has ended");
    return count;
}

bool count_aggregator_stands_in(const CountAggregator *aggregator, const Event *event) {
    return event->status && !*event->privilege && event->attr.type == PERF_TYPE_SOFTWARE && !event->core &&
           event->attr.config < PERF_COUNT_SW_MAX && aggregator->accounts[event->attr.config].count;
}

static Count *count_of_refused(const CountAggregator *aggregator, const Event *event) {
    Count *count = count_create(event);
    if (!count_aggregator_stands_in(aggregator, event)) return count;
    const Average *account = &aggregator->accounts[event->attr.config];
    g_clear_pointer(&count->reason, g_free);
    count->status = COUNT_OK;
    count->source = SOURCE_COUNTED;
    count->value = round(account->mean) * event->scale;
    count->variation = variation_of(account);
    count->coverage = 1;
    count->running_s = aggregator->accounts[PERF_COUNT_SW_TASK_CLOCK].mean * 1e-9;
    return count;
}

/* Appends the event's count in each of its groups to `all`, and returns the one to show; NULL where this part has no
 * CPU that could count it. */
static const Count *add_counts(const CountAggregator *aggregator, Event *event, guint part, GPtrArray *all) {
    if (event->timer || event->status) {
        g_ptr_array_add(all, event->timer ? count_of_timer(aggregator, event) : count_of_refused(aggregator, event));
        return all->pdata[all->len - 1];
    }
    const Count *best = NULL;
    FOR_EACH (const EventGroup, group, aggregator->plan->groups) {
        guint member;
        if (!g_ptr_array_find(group->events, event, &member)) continue;
        const Cell *cell = &aggregator->cells[part * aggregator->plan->slots + group->first_slot + member];
        if (!cell->open && part < aggregator->target->parts->len) continue;
        Count *count = count_of_cell(event, cell);
        if (group->events->len > 1) count->group = group_index;
        g_ptr_array_add(all, count);
        if (!best || best->status || count->coverage > best->coverage) best = count;
    }
    return best;
}

static void show_count(const Count *count, GHashTable *times_shown, GPtrArray *counts) {
    const guint times = GPOINTER_TO_UINT(g_hash_table_lookup(times_shown, count->name)) + 1;
    g_hash_table_insert(times_shown, count->name, GUINT_TO_POINTER(times));
    Count *copy = g_memdup2(count, sizeof *count);
    copy->name = times > 1 ? g_strdup_printf("%s#%u", count->name, times) : g_strdup(count->name);
    copy->unit = g_strdup(count->unit);
    copy->reason = g_strdup(count->reason);
    g_ptr_array_add(counts, copy);
}

static void report_part(const CountAggregator *aggregator, guint part, GPtrArray *counts, GPtrArray *metrics) {
    const Plan *plan = aggregator->plan;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(count_schema.destroy);
    g_autoptr(GHashTable) times_shown = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Event, event, plan->events) {
        const Count *shown = add_counts(aggregator, event, part, all);
        if (shown) show_count(shown, times_shown, counts);
    }
    const EventTarget *event_target = aggregator->target->event_targets->len
                                          ? &g_array_index(aggregator->target->event_targets, EventTarget, 0)
                                          : &(EventTarget){.cpu = -1};
    MetricContext context = {plan->pmus->catalogs,
                             plan->metrics,
                             plan->constants,
                             mean_of(&aggregator->user_s),
                             mean_of(&aggregator->kernel_s),
                             .system_wide = event_target->cpu >= 0 && event_target->cgroup < 0};
    context.constants.duration_time = mean_of(&aggregator->elapsed_s);
    metrics_compute(&context, all, metrics);
    if (plan->pmus->cores->len > 1) hybrid_add_totals(counts, context.system_wide);
}

void count_aggregator_total(const CountAggregator *aggregator, GPtrArray *counts, GPtrArray *metrics) {
    report_part(aggregator, aggregator->target->parts->len, counts, metrics);
}

void count_aggregator_report(const CountAggregator *aggregator, Run *run) {
    run->elapsed_s = mean_of(&aggregator->elapsed_s);
    run->user_s = mean_of(&aggregator->user_s);
    run->kernel_s = mean_of(&aggregator->kernel_s);
    count_aggregator_total(aggregator, run->counts, run->metrics);
    if (!run->counting) run->counting = schema_create(&counting_schema);
    run->counting->elapsed_variation = variation_of(&aggregator->elapsed_s);
    run->counting->breakdown = g_strdup(breakdown_names[aggregator->target->breakdown]);
    FOR_EACH (const CountedPart, blank, aggregator->target->parts) {
        if (!blank->name && !blank->cgroup) continue;
        CountedPart *part = schema_copy(&counted_part_schema, blank);
        g_ptr_array_add(run->counting->parts, part);
        report_part(aggregator, blank_index, part->counts, part->metrics);
    }
}
