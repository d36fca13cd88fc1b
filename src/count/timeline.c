#include "count/timeline.h"

#include "metrics/metrics.h"
#include "metrics/phases.h"

#define FIRST_STEP_S 0.025 /* several of the kernel's turns at multiplexing */

enum { FEWEST_STEPS = 8, MOST_STEPS = 200 };

struct Timeline {
    const Plan *plan;
    const Target *target;
    GArray *totals[MOST_STEPS];
    double ends_s[MOST_STEPS];
    int steps;
    double step_s;
};

Timeline *timeline_create(const Plan *plan, const Target *target) {
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){plan, target, .step_s = FIRST_STEP_S};
    return timeline;
}

void timeline_destroy(Timeline *timeline) {
    for (int step = 0; step < timeline->steps; step++) g_array_unref(timeline->totals[step]);
    g_free(timeline);
}

static double start_of(const Timeline *timeline, int step) {
    return step ? timeline->ends_s[step - 1] : 0;
}

double timeline_due_s(const Timeline *timeline) {
    return start_of(timeline, timeline->steps) + timeline->step_s;
}

static void halve(Timeline *timeline) {
    timeline->steps /= 2;
    timeline->step_s *= 2;
    for (int step = 0; step < timeline->steps; step++) {
        g_array_unref(timeline->totals[2 * step]);
        timeline->totals[step] = timeline->totals[2 * step + 1];
        timeline->ends_s[step] = timeline->ends_s[2 * step + 1];
    }
}

void timeline_add(Timeline *timeline, GArray *readings, double at_s) {
    const bool too_short_to_stand_alone = timeline->steps && at_s < timeline_due_s(timeline) - timeline->step_s / 2;
    if (too_short_to_stand_alone) g_array_unref(timeline->totals[--timeline->steps]);
    timeline->totals[timeline->steps] = g_array_ref(readings);
    timeline->ends_s[timeline->steps++] = at_s;
    if (timeline->steps == MOST_STEPS) halve(timeline);
}

/* The steps from `first` to `last`, or only those of them that have the phase's letter, taken together. */
static void sum_steps(const Timeline *timeline, int first, int last, const char *letters, CountedPhase *phase) {
    g_autoptr(GArray) sum = g_array_set_size(g_array_new(false, true, sizeof(Reading)), timeline->totals[0]->len);
    for (int step = first, previous = -1; step <= last; step++) {
        if (letters && letters[step] == '.') continue;
        if (!letters || letters[step] == *phase->name) {
            readings_add(sum, timeline->totals[step], 1);
            if (step) readings_add(sum, timeline->totals[step - 1], -1);
            phase->seconds += timeline->ends_s[step] - start_of(timeline, step);
            phase->stretches += letters && (previous < 0 || letters[previous] != letters[step]);
        }
        previous = step;
    }
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(timeline->plan, timeline->target);
    count_aggregator_add(aggregator, sum, (Times){phase->seconds, NAN, NAN});
    count_aggregator_total(aggregator, phase->counts, phase->metrics);
}

/* NULL when too few steps have the metric. */
static CountedTimeline *follow_metric(const Timeline *timeline, const char *name) {
    CountedTimeline *line = schema_create(&counted_timeline_schema);
    line->metric = g_strdup(name);
    g_array_append_vals(line->ends_s, timeline->ends_s, timeline->steps);
    int known = 0;
    for (int step = 0; step < timeline->steps; step++) {
        CountedPhase *alone = schema_create(&counted_phase_schema);
        sum_steps(timeline, step, step, NULL, alone);
        const Metric *metric = metric_principal(alone->metrics, name);
        const Count *clock = count_find(alone->counts, "task-clock") ?: count_find(alone->counts, "task-clock:u");
        const bool asleep = g_str_equal(name, "cpus_used") && clock && clock->status == COUNT_NOT_COUNTED;
        const double value = metric ? metric->value : asleep ? 0 : NAN;
        g_array_append_val(line->values, value);
        known += !isnan(value);
        schema_destroy(&counted_phase_schema, alone);
    }
    if (known < FEWEST_STEPS) g_clear_pointer(&line, counted_timeline_schema.destroy);
    if (line) line->phases = phases_find((const double *)line->values->data, line->values->len);
    return line;
}

/* IPC, unless it is steady or unknown and the CPUs used have more to say. */
static CountedTimeline *most_telling(const Timeline *timeline) {
    CountedTimeline *ipc = follow_metric(timeline, "ipc");
    CountedTimeline *cpus = ipc && ipc->phases ? NULL : follow_metric(timeline, "cpus_used");
    const bool use_cpus = cpus && (!ipc || cpus->phases);
    schema_destroy(&counted_timeline_schema, use_cpus ? ipc : cpus);
    return use_cpus ? cpus : ipc;
}

void timeline_report(const Timeline *timeline, Counting *counting) {
    if (timeline->steps < FEWEST_STEPS) return;
    counting->timeline = most_telling(timeline);
    const char *letters = counting->timeline ? counting->timeline->phases : NULL;
    for (char letter = 'A'; letters && strchr(letters, letter); letter++) {
        CountedPhase *phase = schema_append(counting->phases, &counted_phase_schema);
        phase->name = g_strnfill(1, letter);
        sum_steps(timeline, 0, timeline->steps - 1, letters, phase);
    }
}
