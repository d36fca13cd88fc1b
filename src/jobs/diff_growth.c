#include "jobs/diff_growth.h"

#include "base/reals.h"
#include "diagnose/diff/growth.h"
#include "jobs/diff_scan.h"

#include <string.h>

#define WIDE_RANGE 8 /* of sizes, that a logarithmic axis shows better */

/* 4096, 1e6, 64k or 16MiB; NAN for anything else. */
static double size_in(const char *text) {
    static const char prefixes[] = "kmgt";
    char *rest;
    double size = g_ascii_strtod(text, &rest);
    const char *prefix = *rest ? strchr(prefixes, g_ascii_tolower(*rest)) : NULL;
    if (prefix) size *= pow(rest[1] == 'i' ? 1024 : 1000, (double)(prefix - prefixes + 1));
    if (prefix) rest += 1 + strspn(rest + 1, "iBb");
    return !*rest && size > 0 && isfinite(size) ? size : NAN;
}

static guint count_sizes(const ScanAxis *axis) {
    guint sizes = 0;
    FOR_EACH (const char, value, axis->values) {
        if (isnan(size_in(value)) && !g_str_equal(value, "0")) return 0;
        sizes += !isnan(size_in(value));
    }
    return sizes;
}

static int smaller_first(const void *a, const void *b) {
    return larger_first(((const SizeRuns *)b)->n, ((const SizeRuns *)a)->n);
}

/* The commands that differ from the one at `first` only in the parameter `axis`, which changes every `stride`. */
static GArray *sizes_from(const Comparison *comparison, const ScanAxis *axis, guint first, guint stride) {
    GArray *sizes = g_array_new(false, false, sizeof(SizeRuns));
    FOR_EACH (const char, value, axis->values) {
        const Side *side = comparison->commands->pdata[first + value_index * stride];
        const SizeRuns runs = {size_in(value), side->values};
        if (!isnan(runs.n)) g_array_append_val(sizes, runs);
    }
    g_array_sort(sizes, smaller_first);
    return sizes;
}

static char *pattern_of(const char *command, const Side *side, const ScanAxis *axis) {
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GString) unseen = g_string_new(NULL);
    FOR_EACH (Parameter, parameter, side->parameters) {
        if (g_str_equal(parameter->name, axis->name)) continue;
        g_autofree char *mark = g_strconcat("{", parameter->name, "}", NULL);
        g_ptr_array_add(others, parameter);
        if (!strstr(command, mark)) g_string_append_printf(unseen, " (%s = %s)", parameter->name, parameter->value);
    }
    g_autofree char *filled = scan_fill(command, others);
    return g_strconcat(filled, unseen->str, NULL);
}

static Chart *add_chart(Run *result, const ScanAxis *axis) {
    const Comparison *comparison = result->comparison;
    g_autofree char *title = g_strdup_printf("%s against %s", comparison->measure, axis->name);
    *title = g_ascii_toupper(*title);
    Chart *chart = chart_add(result->charts, CHART_LINES, "scan", title);
    const bool timed = g_str_has_suffix(comparison->measure, " time");
    chart->x = axis_named(axis->name, NULL, false);
    chart->y = axis_named(comparison->measure,
                          timed                                     ? "s"
                          : comparison_is_by(comparison, BY_MEMORY) ? "bytes"
                                                                    : NULL,
                          false);
    chart->source = comparison->source;
    chart->method = g_strdup("The median of each command's runs, and its least and greatest.");
    return chart;
}

static void add_series(Chart *chart, const Growth *growth, const GArray *sizes) {
    Series *series = chart_add_series(chart, growth->command);
    for (guint i = 0; i < sizes->len; i++) {
        const SizeRuns runs = g_array_index(sizes, SizeRuns, i);
        series_add(series, runs.n, reals_quantile(runs.values, 0.5), reals_quantile(runs.values, 0),
                   reals_quantile(runs.values, 1));
    }
    chart->x.logarithmic = chart->y.logarithmic = growth->last >= WIDE_RANGE * growth->first;
}

static void follow_axis(Run *result, char *const *commands, const ScanAxis *axis, guint stride) {
    Comparison *comparison = result->comparison;
    Chart *chart = add_chart(result, axis);
    FOR_EACH (const Side, side, comparison->commands) {
        if (side_index / stride % axis->values->len) continue;
        g_autoptr(GArray) sizes = sizes_from(comparison, axis, side_index, stride);
        Growth *growth = schema_append(comparison->growth, &growth_schema);
        growth->command = pattern_of(commands[side_index % g_strv_length((char **)commands)], side, axis);
        growth->parameter = g_strdup(axis->name);
        growth_fit(growth, (const SizeRuns *)(void *)sizes->data, sizes->len);
        add_series(chart, growth, sizes);
    }
}

void diff_add_growth(Run *result, char *const *commands, const GPtrArray *scan) {
    const ScanAxis *best = NULL;
    guint most = FEWEST_SIZES - 1, stride = g_strv_length((char **)commands), best_stride = 1;
    FOR_EACH (const ScanAxis, axis, scan) {
        if (count_sizes(axis) > most) best = axis, most = count_sizes(axis), best_stride = stride;
        stride *= axis->values->len;
    }
    if (best) follow_axis(result, commands, best, best_stride);
}
