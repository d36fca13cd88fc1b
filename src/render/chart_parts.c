#include "render/chart_parts.h"

/* Far beyond any measurement, and far enough inside a double that differences and ratios stay finite. */
#define LARGEST_DRAWN 1e30

Extent extent_empty(const Axis *axis) {
    return (Extent){INFINITY, -INFINITY, axis->logarithmic};
}

bool extent_admits(const Extent *extent, double value) {
    return value < LARGEST_DRAWN && value > (extent->logarithmic ? 1 / LARGEST_DRAWN : -LARGEST_DRAWN);
}

void extent_cover(Extent *extent, const GArray *values) {
    for (guint i = 0; i < values->len; i++) {
        if (!extent_admits(extent, real_at(values, i))) continue;
        extent->least = fmin(extent->least, real_at(values, i));
        extent->most = fmax(extent->most, real_at(values, i));
    }
}

int extent_cell(const Extent *extent, double value, int count) {
    const double share = extent->logarithmic ? ratio(log(value / extent->least), log(extent->most / extent->least))
                                             : ratio(value - extent->least, extent->most - extent->least);
    return (int)lround(fmin(fmax(share, 0), 1) * (count - 1));
}

bool axis_in_bytes(const Axis *axis) {
    return g_strcmp0(axis->unit, "bytes") == 0;
}

Formatted axis_figure(const Axis *axis, double value) {
    if (isnan(value)) return (Formatted){"-"};
    if (!axis_in_bytes(axis))
        return value == round(value) && fabs(value) < 1e6 ? format_count(value) : format_rounded(value);
    Formatted result = format_bytes(value);
    if (fabs(value) < KIB) g_snprintf(result.text, sizeof result.text, "%.4g B", value);
    return result;
}

char *axis_caption(const Axis *axis) {
    const char *unit = axis_in_bytes(axis) ? NULL : axis->unit;
    return g_strconcat(axis->name ?: "", axis->name && unit ? ", " : "", unit, NULL);
}

char *chart_shortened(const char *text, int width) {
    g_autofree char *safe = g_strdelimit(terminal_printable(text), "\n", ' ');
    if (g_utf8_strlen(safe, -1) <= width) return g_steal_pointer(&safe);
    g_autofree char *start = g_utf8_substring(safe, 0, MAX(width - 2, 0));
    return g_strconcat(start, "..", NULL);
}

const char *chart_label(const Chart *chart, guint index) {
    return index < chart->labels->len ? chart->labels->pdata[index] : "";
}

guint chart_longest_series(const Chart *chart) {
    guint longest = 0;
    FOR_EACH (const Series, series, chart->series) longest = MAX(longest, series->y->len);
    return longest;
}

static void add_figures(Table *table, const Chart *chart, const Series *series) {
    for (guint i = 0; i < series->y->len; i++) {
        const Formatted x = axis_figure(&chart->x, real_at(series->x, i));
        table_cell(table, STYLE_PLAIN, "%s", i == 0 ? series->name : "");
        table_cell(table, STYLE_PLAIN, "%s", chart->kind == CHART_LINES ? x.text : chart_label(chart, i));
        table_cell(table, STYLE_PLAIN, "%s", axis_figure(&chart->y, real_at(series->y, i)).text);
        table_cell(table, STYLE_PLAIN, "%s", axis_figure(&chart->y, real_at(series->low, i)).text);
        table_cell(table, STYLE_PLAIN, "%s", axis_figure(&chart->y, real_at(series->high, i)).text);
    }
}

Table *chart_figures(const Chart *chart) {
    g_autofree char *x = axis_caption(&chart->x), *y = axis_caption(&chart->y);
    g_autofree char *headings =
        g_strdup_printf("|>%s|>%s|>low|>high", g_strdelimit(x, "|\n", ' '), g_strdelimit(y, "|\n", ' '));
    Table *table = table_create(headings);
    table_explain(table, "One of the chart's axes. Its caption says how the figures were obtained.");
    FOR_EACH (const Series, series, chart->series) add_figures(table, chart, series);
    return table;
}
