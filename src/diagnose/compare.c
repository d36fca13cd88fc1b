#include "diagnose/compare.h"

#include "diagnose/gap.h"
#include "diagnose/statistics.h"
#include "diagnose/suspects.h"

#define LONE_RUN_NOISE 0.03 /* two single runs that are this close show nothing */
#define LONE_RUN_DOUBT 0.15 /* and up to here a busy machine could be all there is to it */
#define ERRORS_IN_95 2.3    /* Student's t for the ten or so repeats that people make */

Run *comparison_create(const char *name_a, const char *name_b) {
    Run *result = run_create("diff");
    result->comparison = record_create(&comparison_schema);
    result->comparison->a.name = g_strdup(name_a);
    result->comparison->b.name = g_strdup(name_b);
    return result;
}

static int weightiest_first(const void *a, const void *b) {
    const Difference *first = *(Difference *const *)a, *second = *(Difference *const *)b;
    return (int)first->bearing - (int)second->bearing ?: larger_first(fmax(first->share, 0), fmax(second->share, 0));
}

static void explain(Run *result, const Figures *a, const Figures *b, double time_a, bool same_machine) {
    const double time_b = time_a * result->comparison->ratio;
    Gap gap = {.result = result,
               .a = a,
               .b = b,
               .slow = time_a > time_b ? a : b,
               .fast = time_a > time_b ? b : a,
               .slow_time = fmax(time_a, time_b),
               .fast_time = fmin(time_a, time_b),
               .shown = result->slower != NULL,
               .same_machine = same_machine};
    if (!isnan(time_b)) gap_split(&gap);
    explain_by_machines(&gap);
    if (gap.shown || same_machine) explain_by_findings(&gap);
    explain_by_counts(&gap);
    if (gap.shown) explain_by_elimination(&gap);
    if (gap.shown) explain_by_profiles(&gap);
    suspects_rank(result->findings);
    g_ptr_array_sort(result->comparison->differences, weightiest_first);
}

static bool choose_measure(Comparison *comparison, const char *name, double a, double b) {
    if (isnan(a + b)) return false;
    comparison->measure = g_strdup(name);
    comparison->a.value = a;
    comparison->b.value = b;
    comparison->ratio = b / a;
    return true;
}

static void decide(Run *result, const Figures *a, const Figures *b) {
    Comparison *comparison = result->comparison;
    const double margin = ERRORS_IN_95 * hypot(a->variation, b->variation), distance = fabs(log(comparison->ratio));
    const double doubt = isnan(margin) ? LONE_RUN_NOISE : margin;
    const Estimate estimate = {comparison->ratio, comparison->ratio / exp(doubt), comparison->ratio * exp(doubt)};
    result->slower = g_strdup(estimate_larger(estimate));
    if (!isnan(margin)) {
        comparison->low = estimate.low;
        comparison->high = estimate.high;
    } else if (result->slower && distance < LONE_RUN_DOUBT) {
        texts_add(result->warnings, "Each side is a single run, so a gap this small may be noise. "
                                    "`cpuwhy diff 'CMD A' 'CMD B'` or `perf stat -r 10` would tell.");
    }
}

static void carry_warnings(Run *result, const Figures *a, const Figures *b) {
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
    if (a->run->exit_code > 0 || b->run->exit_code > 0 || a->run->signal > 0 || b->run->signal > 0)
        texts_add(result->warnings, "A run ended in failure, so it may not have done all of its work.");
}

bool compare_runs(Run *result, const Run *run_a, const Run *run_b, GError **error) {
    const Figures a = figures_of(run_a), b = figures_of(run_b);
    Comparison *comparison = result->comparison;
    if (choose_measure(comparison, "elapsed time", a.elapsed_s, b.elapsed_s) ||
        choose_measure(comparison, "CPU time", a.cpu_s, b.cpu_s) ||
        choose_measure(comparison, "cycles", a.cycles, b.cycles))
        decide(result, &a, &b);
    else if (!run_a->machine || !run_b->machine)
        return fail(error, "%s and %s have no elapsed time, CPU time, cycles or machine in common to compare",
                    comparison->a.name, comparison->b.name);
    explain(result, &a, &b, comparison->a.value, false);
    carry_warnings(result, &a, &b);
    return true;
}

void compare_timed(Run *result, const Figures *a, const Figures *b) {
    explain(result, a, b, a->elapsed_s, true);
    carry_warnings(result, a, b);
}
