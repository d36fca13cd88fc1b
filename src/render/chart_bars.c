#include "render/chart_parts.h"
#include "render/table.h"

#include <string.h>

enum { NAME_WIDTH = 28, SHORTEST_BAR = 8, COLUMN_GAPS = 6 };

/* What is written round one bar. */
typedef struct {
    char *name, *spread;
    Formatted figure;
    double value, low, high;
} Bar;

static void bar_destroy(void *pointer) {
    Bar *bar = pointer;
    g_free(bar->name);
    g_free(bar->spread);
    g_free(bar);
}

static Bar *bar_create(const Chart *chart, const Series *series, guint index) {
    Bar *bar = g_new(Bar, 1);
    const bool grouped = chart->series->len > 1;
    g_autofree char *name = chart_shortened(grouped ? series->name : chart_label(chart, index), NAME_WIDTH);
    *bar = (Bar){.name = g_strconcat(grouped ? "  " : "", name, NULL),
                 .figure = axis_figure(&chart->y, real_at(series->y, index)),
                 .value = real_at(series->y, index),
                 .low = real_at(series->low, index),
                 .high = real_at(series->high, index)};
    const Formatted low = axis_figure(&chart->y, bar->low), high = axis_figure(&chart->y, bar->high);
    bar->spread = isnan(bar->low) || isnan(bar->high) ? g_strdup("") : g_strdup_printf("%s to %s", low.text, high.text);
    return bar;
}

/* A row with a name alone, above a group. */
static Bar *heading_create(const Chart *chart, guint index) {
    const char *axis = chart->x.name;
    g_autofree char *label = g_strconcat(axis ?: "", axis ? ": " : "", chart_label(chart, index), NULL);
    Bar *bar = g_new(Bar, 1);
    *bar = (Bar){chart_shortened(label, NAME_WIDTH), g_strdup(""), {""}, NAN, NAN, NAN};
    return bar;
}

static GPtrArray *bars_of(const Chart *chart) {
    GPtrArray *bars = g_ptr_array_new_with_free_func(bar_destroy);
    for (guint i = 0, groups = chart_longest_series(chart); i < groups; i++) {
        if (chart->series->len > 1) g_ptr_array_add(bars, heading_create(chart, i));
        FOR_EACH (const Series, series, chart->series)
            if (i < series->y->len) g_ptr_array_add(bars, bar_create(chart, series, i));
    }
    return bars;
}

static int room_for_bars(const Terminal *terminal, const GPtrArray *bars) {
    long name = 0, figure = 0, spread = 0;
    FOR_EACH (const Bar, bar, bars) {
        name = MAX(name, g_utf8_strlen(bar->name, -1));
        figure = MAX(figure, (long)strlen(bar->figure.text));
        spread = MAX(spread, (long)strlen(bar->spread));
    }
    return MAX(terminal->width - CHART_INDENT - COLUMN_GAPS - name - figure - spread, SHORTEST_BAR);
}

/* #####==--- is solid to the low end of the spread, double to the figure, and single to the high end. */
static char *picture_of(const Bar *bar, const Extent *extent, int room) {
    if (!extent_admits(extent, bar->value) || bar->value <= 0) return g_strdup("");
    const int length = MAX(extent_cell(extent, bar->value, room + 1), 1);
    char *picture = g_strnfill(MAX(length, extent_cell(extent, bar->high, room + 1)), '-');
    memset(picture, '=', length);
    memset(picture, '#', MAX(extent_cell(extent, fmin(bar->low, bar->value), room + 1), 1));
    return picture;
}

void draw_bars(const Terminal *terminal, const Chart *chart, Extent values) {
    const double longest = values.most;
    FOR_EACH (const Series, series, chart->series) extent_cover(&values, series->high);
    values.most = fmin(values.most, 2 * fabs(longest)); /* one wild spread must not flatten every bar */
    values.least = values.logarithmic ? values.least / 2 : 0;
    g_autoptr(GPtrArray) bars = bars_of(chart);
    const int room = room_for_bars(terminal, bars);
    Table *table = table_create("||>|");
    FOR_EACH (const Bar, bar, bars) {
        g_autofree char *picture = picture_of(bar, &values, room);
        table_cell(table, STYLE_PLAIN, "%s", bar->name);
        table_cell(table, STYLE_PLAIN, "%s", picture);
        table_cell(table, STYLE_PLAIN, "%s", bar->figure.text);
        table_cell(table, STYLE_PLAIN, "%s", bar->spread);
    }
    table_finish(table, terminal, CHART_INDENT);
}
