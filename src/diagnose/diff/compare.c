#include "diagnose/diff/compare.h"

#include "base/statistics.h"
#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/gap.h"
#include "diagnose/diff/gate.h"
#include "diagnose/run/saved.h"
#include "model/overview.h"

#include <string.h>

#define LONE_RUN_NOISE 0.03 /* two single runs that are this close show nothing */
#define COUNT_NOISE 0.002   /* the same for instructions that were counted throughout */
#define ESTIMATE_NOISE 0.1  /* and for those that were not */
#define LONE_RUN_DOUBT 0.15 /* and up to here a busy machine could be all there is to it */
#define ERRORS_IN_95 2.3    /* Student's t for the ten or so repeats that people make */
#define FEW_SAMPLES 400     /* with fewer, a share is uncertain by 5 points */
#define MUCH_UNNAMED 0.25

Run *comparison_create(const char *name_a, const char *name_b) {
    Run *result = run_create("diff");
    result->comparison = schema_create(&comparison_schema);
    result->comparison->a.name = g_strdup(name_a);
    result->comparison->b.name = g_strdup(name_b);
    return result;
}

static int weightiest_first(const void *a, const void *b) {
    const Difference *first = *(Difference *const *)a, *second = *(Difference *const *)b;
    return (int)first->bearing - (int)second->bearing ?: larger_first(fmax(first->share, 0), fmax(second->share, 0));
}

static Gap gap_between(Run *result, const Totals *a, const Totals *b, double time_a) {
    const double time_b = time_a * result->comparison->ratio;
    result->call_tree = call_tree_compare(a->run->call_tree, b->run->call_tree);
    return (Gap){.result = result,
                 .a = a,
                 .b = b,
                 .slow = time_a > time_b ? a : b,
                 .fast = time_a > time_b ? b : a,
                 .slow_time = fmax(time_a, time_b),
                 .fast_time = fmin(time_a, time_b),
                 .shown = result->slower != NULL};
}

/* Estimates can split only a gap that is well beyond their own error. */
static void drop_rough_estimates(Totals *a, Totals *b) {
    const double margin = gap_estimate_margin(a, b);
    if (margin > 0 && (isnan(a->instructions + b->instructions) || !(fabs(log(b->user_s / a->user_s)) > 1.5 * margin)))
        a->instructions = b->instructions = a->cycles = b->cycles = a->ipc = b->ipc = NAN;
}

static void explain(Run *result, const Totals *whole_a, const Totals *whole_b, double time_a, bool same_machine) {
    Totals sides[2] = {*whole_a, *whole_b}, *a = &sides[0], *b = &sides[1];
    drop_rough_estimates(a, b);
    Gap gap = gap_between(result, a, b, time_a);
    gap.same_machine = same_machine;
    if (!isnan(time_a * result->comparison->ratio)) gap_split(&gap);
    explain_by_machines(&gap);
    if (gap.shown || same_machine) explain_by_findings(&gap);
    explain_by_counts(&gap);
    if (gap.shown) explain_by_elimination(&gap);
    if (gap.shown) explain_by_profiles(&gap);
    candidates_rank(result->findings);
    g_ptr_array_sort(result->comparison->differences, weightiest_first);
}

static bool choose_measure(Comparison *comparison, const char *name, double a, double b) {
    if (isnan(a + b) || (comparison->measure && !comparison_is_by(comparison, name))) return false;
    comparison->measure = comparison->measure ?: g_strdup(name);
    comparison->a.value = a;
    comparison->b.value = b;
    comparison->ratio = b / a;
    return true;
}

static const Count *instructions_of(const Run *run) {
    const Count *count = count_meaning(run->counts, MEANS_INSTRUCTIONS);
    return count && count->value > 0 ? count : NULL;
}

static double count_noise(const Count *count) {
    return count->source == SOURCE_ESTIMATED || count->coverage < 1 ? ESTIMATE_NOISE : COUNT_NOISE;
}

/* How far apart two runs of one program may be, where nothing says how much they vary. */
static double assumed_noise(const Comparison *comparison, const Run *a, const Run *b) {
    if (comparison_is_by(comparison, BY_INSTRUCTIONS) && !a->report)
        return fmax(count_noise(instructions_of(a)), count_noise(instructions_of(b)));
    if (comparison_is_by(comparison, BY_ELAPSED)) return LONE_RUN_NOISE;
    /* A sample more or less, at either end of either run. */
    const double fewest =
        fmin(a->report ? a->report->effective_samples : INFINITY, b->report ? b->report->effective_samples : INFINITY);
    return fmax(LONE_RUN_NOISE, 2 / fmax(fewest, 1));
}

static bool ended_badly(const Run *run) {
    return run->exit_code > 0 || run->signal > 0;
}

static void decide(Run *result, const Totals *a, const Totals *b) {
    Comparison *comparison = result->comparison;
    const bool counted = comparison_is_by(comparison, BY_INSTRUCTIONS);
    const double margin = counted ? NAN : ERRORS_IN_95 * hypot(a->variation, b->variation);
    const double distance = fabs(log(comparison->ratio));
    const double doubt = isnan(margin) ? assumed_noise(comparison, a->run, b->run) : margin;
    const Estimate estimate = {comparison->ratio, comparison->ratio / exp(doubt), comparison->ratio * exp(doubt)};
    result->slower = g_strdup(estimate_larger(estimate));
    const Gate gate = gate_judge(estimate, comparison->limit);
    /* A run that failed may be quick only because it did less. */
    gate_set(comparison, gate == GATE_PASSED && (ended_badly(a->run) || ended_badly(b->run)) ? GATE_UNDECIDED : gate);
    if (!isnan(margin)) {
        comparison->low = estimate.low;
        comparison->high = estimate.high;
    } else if (result->slower && !counted && distance < LONE_RUN_DOUBT) {
        texts_add(result->warnings, "Each side is a single run, so a gap this small may be noise. "
                                    "`cpuwhy diff 'CMD A' 'CMD B'` or `perf stat -r 10` would tell.");
    }
}

static void carry_warnings(Run *result, const Totals *a, const Totals *b) {
    FOR_EACH (const char, warning, a->run->warnings) {
        const bool both = g_ptr_array_find_with_equal_func(b->run->warnings, warning, g_str_equal, NULL);
        texts_add(result->warnings, "%s: %s", both ? "a and b" : "a", warning);
    }
    FOR_EACH (const char, warning, b->run->warnings)
        if (!g_ptr_array_find_with_equal_func(a->run->warnings, warning, g_str_equal, NULL))
            texts_add(result->warnings, "b: %s", warning);
    if (a->user_only != b->user_only && !isnan(a->instructions + b->instructions))
        texts_add(result->warnings, "Only %s counts the kernel's work too, so its counts are higher for that alone.",
                  a->user_only ? "b" : "a");
    if (a->system_wide || b->system_wide)
        texts_add(result->warnings, "Whole CPUs were counted, so the figures include whatever else ran on them.");
    if (ended_badly(a->run) || ended_badly(b->run))
        texts_add(result->warnings, "A run ended in failure, so it may not have done all of its work.");
}

/* Time on a CPU is all that every recording shows. */
static Totals on_cpu_figures(const Run *run) {
    Totals totals = totals_of(run);
    totals.elapsed_s = totals.cycles = totals.instructions = NAN;
    if (!run->report) return totals;
    const double cpu_s = run->profile && run->report->has_seconds ? run->profile->own_s + run->profile->kernel_s : NAN;
    totals.cpu_s = cpu_s > 0 ? cpu_s : NAN;
    return totals;
}

/* "cycles", of cycles:P or cpu_core/cycles/u; NULL for a timer. The caller frees it. */
static char *counter_of(const Run *run) {
    const Overview *report = run->report;
    if (!report || !report->main_event || !(report->main_period > 0)) return NULL;
    if (report->has_seconds && report->seconds_source == SOURCE_SAMPLED) return NULL;
    const char *slash = strchr(report->main_event, '/'), *name = slash ? slash + 1 : report->main_event;
    const char *colon = strrchr(name, ':');
    const bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")];
    return g_strndup(name, slash ? strcspn(name, "/") : has_modifiers ? (size_t)(colon - name) : strlen(name));
}

static void warn_of_recording(Run *result, const char *side, const Run *run, const Run *other) {
    const Overview *report = run->report;
    if (!report) return;
    if (report->effective_samples < FEW_SAMPLES)
        texts_add(result->warnings,
                  "%s has too few samples (about %s) to show small changes. Record for longer, or "
                  "with a higher -F.",
                  side, format_count(round(report->effective_samples)).text);
    if (report->unnamed_share >= MUCH_UNNAMED)
        texts_add(result->warnings,
                  "%s has no symbols for %.0f%% of its samples, so that code cannot be matched by "
                  "function.",
                  side, 100 * report->unnamed_share);
    if (!report->has_kernel && (!other->report || other->report->has_kernel))
        texts_add(result->warnings, "Only %s leaves out the kernel's work, so it is lower for that alone.", side);
}

static const char *content_of(const Run *run) {
    return run->report ? run->report->main_event ?: "no samples" : "no recording";
}

static bool compare_recordings(Run *result, const Run *run_a, const Run *run_b, GError **error) {
    const Totals a = on_cpu_figures(run_a), b = on_cpu_figures(run_b);
    Comparison *comparison = result->comparison;
    g_autofree char *counter = counter_of(run_a), *other_counter = counter_of(run_b);
    const bool by_events = counter && g_strcmp0(counter, other_counter) == 0 &&
                           choose_measure(comparison, counter, run_a->report->main_period, run_b->report->main_period);
    if (!by_events && !choose_measure(comparison, BY_CPU_TIME, a.cpu_s, b.cpu_s))
        return fail(error, "%s (%s) and %s (%s) have no %s in common to compare", comparison->a.name, content_of(run_a),
                    comparison->b.name, content_of(run_b), comparison->measure ?: "event or CPU time");
    decide(result, &a, &b);
    Gap gap = gap_between(result, &a, &b, comparison->a.value);
    gap.by_events = by_events;
    if (!by_events) gap_split(&gap);
    if (!by_events && gap.shown && run_a->report && run_b->report) explain_by_findings(&gap);
    gap_find_shifts(&gap);
    candidates_rank(result->findings);
    warn_of_recording(result, "a", run_a, run_b);
    warn_of_recording(result, "b", run_b, run_a);
    carry_warnings(result, &a, &b);
    return true;
}

/* A copy whose findings are shares of the CPU time; NULL if the Run's own are. */
static Run *without_waits(const Run *run) {
    if (!run->report || !run->report->has_waits || !run->profile) return NULL;
    Run *copy = schema_copy(&run_schema, run);
    GPtrArray *activities = copy->profile->activities;
    for (guint i = activities->len; i--;)
        if (((ActivityUse *)activities->pdata[i])->kind >= ACTIVITY_LOCKED_OUT) g_ptr_array_remove_index(activities, i);
    FOR_EACH (HotPath, path, copy->hot_paths) path->seconds -= path->waiting_s, path->waiting_s = 0;
    copy->profile->blocked_s = 0;
    copy->profile->ready_s = NAN;
    diagnose_recording(copy);
    return copy;
}

/* Most recordings last as long as someone chose to record. */
static bool has_elapsed_time(const Run *run) {
    return !run->report || run->report->is_whole_run;
}

static bool compare_instructions(Run *result, const Totals *a, const Totals *b, GError **error) {
    Comparison *comparison = result->comparison;
    const Count *count_a = instructions_of(a->run), *count_b = instructions_of(b->run);
    if (!count_a || !count_b)
        return fail(error, "%s has no count of instructions", count_a ? comparison->b.name : comparison->a.name);
    choose_measure(comparison, BY_INSTRUCTIONS, count_a->value, count_b->value);
    decide(result, a, b);
    if (a->user_only != b->user_only && comparison->gate) gate_set(comparison, GATE_UNDECIDED);
    carry_warnings(result, a, b);
    return true;
}

bool compare_runs(Run *result, const Run *run_a, const Run *run_b, GError **error) {
    if (!has_elapsed_time(run_a) || !has_elapsed_time(run_b) ||
        ((run_a->report || run_b->report) && result->comparison->measure &&
         !comparison_is_by(result->comparison, BY_ELAPSED))) {
        g_autoptr(Run) a = without_waits(run_a), b = without_waits(run_b);
        return compare_recordings(result, a ?: run_a, b ?: run_b, error);
    }
    Totals a = totals_of(run_a), b = totals_of(run_b);
    Comparison *comparison = result->comparison;
    if (comparison_is_by(comparison, BY_INSTRUCTIONS)) return compare_instructions(result, &a, &b, error);
    if (comparison_is_by(comparison, BY_CPU_TIME)) a.elapsed_s = b.elapsed_s = a.variation = NAN;
    if (choose_measure(comparison, BY_ELAPSED, a.elapsed_s, b.elapsed_s) ||
        choose_measure(comparison, BY_CPU_TIME, a.cpu_s, b.cpu_s) ||
        choose_measure(comparison, "cycles", a.cycles, b.cycles))
        decide(result, &a, &b);
    else if (comparison->measure || !run_a->machine || !run_b->machine)
        return fail(error, "%s and %s have no %s in common to compare", comparison->a.name, comparison->b.name,
                    comparison->measure ?: "elapsed time, CPU time, cycles or machine");
    explain(result, &a, &b, comparison->a.value, false);
    carry_warnings(result, &a, &b);
    return true;
}

void compare_timed(Run *result, const Totals *a, const Totals *b) {
    explain(result, a, b, isnan(a->elapsed_s) ? a->cpu_s : a->elapsed_s, true);
    carry_warnings(result, a, b);
}
