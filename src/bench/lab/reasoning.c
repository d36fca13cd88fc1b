#include "bench/lab/reasoning.h"

#define SMALLEST_EFFECT 1.10
#define LARGEST_HIDDEN 1.30 /* the most that the spreads may allow between two things that are called alike */

static bool exceeds(Quantity a, Quantity b) {
    return a.low > b.high && a.value >= SMALLEST_EFFECT * b.value;
}

static bool stays_near(Quantity a, Quantity b) {
    return a.value < SMALLEST_EFFECT * b.value && a.high <= LARGEST_HIDDEN * b.low;
}

Contrast contrast(Quantity quantity, Quantity base) {
    if (exceeds(quantity, base)) return CONTRAST_HIGHER;
    if (exceeds(base, quantity)) return CONTRAST_LOWER;
    return stays_near(quantity, base) && stays_near(base, quantity) ? CONTRAST_ALIKE : CONTRAST_UNCLEAR;
}

Formatted format_times(double times) {
    Formatted result = format_rounded(times);
    if (times < 10) g_snprintf(result.text, sizeof result.text, times < 2 ? "%.2f" : "%.1f", times);
    return result;
}

Formatted format_ns(double ns) {
    return isnan(ns) ? (Formatted){"no figure"} : format_seconds(ns * 1e-9);
}

void say_contrast(GString *text, Quantity ns, Quantity base_ns, const char *base) {
    const Contrast found = contrast(ns, base_ns);
    if (found == CONTRAST_UNCLEAR)
        g_string_append_printf(text, "is too noisy to tell from %s", base);
    else if (found == CONTRAST_ALIKE)
        g_string_append_printf(text, "takes about as long as %s", base);
    else
        g_string_append_printf(text, "takes %s times as long as %s", format_times(ns.value / base_ns.value).text, base);
    g_string_append_printf(text, " (%s against %s)", format_ns(ns.value).text, format_ns(base_ns.value).text);
}

Quantity ns_of(const Experiment *experiment, const char *condition, double x) {
    return experiment_figure(experiment, condition, x, "ns");
}

Chart *lab_chart(const Experiment *experiment, Run *run, ChartKind kind, const char *name, const char *title) {
    Chart *chart = chart_add(run->charts, kind, name, title);
    g_autofree char *time = g_strdup_printf("time for each %s", experiment->unit);
    chart->x = axis_named(experiment->varies, NULL, true);
    chart->y = axis_named(time, "ns", false);
    chart->method = g_strdup(experiment->method);
    return chart;
}

void series_add_quantity(Series *series, double x, Quantity quantity) {
    series_add(series, x, quantity.value, quantity.low, quantity.high);
}

void chart_add_conditions(Chart *chart, const Experiment *experiment, const char *name, const char *figure) {
    Series *series = chart_add_series(chart, name);
    FOR_EACH (const Condition, condition, experiment->conditions) {
        if (!g_str_equal(condition->name, name)) continue;
        if (chart->kind != CHART_LINES && chart->series->len == 1)
            texts_add(chart->labels, "%s", format_count(condition->x).text);
        series_add_quantity(series, chart->kind == CHART_LINES ? condition->x : NAN,
                            quantity_named(condition->figures, figure));
    }
}

void chart_add_bars(Chart *chart, const Experiment *experiment) {
    Series *series = chart_add_series(chart, "time");
    FOR_EACH (const Condition, condition, experiment->conditions) {
        texts_add(chart->labels, "%s", condition->name);
        series_add_quantity(series, NAN, quantity_named(condition->figures, "ns"));
    }
}

void chart_conclude(Chart *chart, GString *text) {
    chart->conclusion = g_strchomp(g_string_free(text, false));
}
