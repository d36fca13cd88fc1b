#include "render/chart_parts.h"

#include <string.h>

enum { ROWS = 14, MOST_COLUMNS = 80, MOST_TICKS = 12, LABEL_WIDTH = 16, LANDMARK_ROWS = 3 };

static const char markers[] = "*o+x#@%&";

typedef struct {
    const Chart *chart;
    Extent x, y;
    int margin, columns;
    char cells[ROWS][MOST_COLUMNS + 1]; /* from the bottom */
    Formatted scale[ROWS];
} Plot;

typedef struct {
    double at[MOST_TICKS];
    int count;
} Ticks;

static char marker_of(guint series) {
    return markers[series % (sizeof markers - 1)];
}

/* The nth of ..., 0.5, 1, 2, 5, 10, 20, ... */
static double round_number(int n) {
    return (const double[]){1, 2, 5}[(n % 3 + 3) % 3] * pow(10, floor(n / 3.0));
}

static void tick_add(Ticks *ticks, const Extent *extent, double value) {
    const double slack = fabs(value) * 1e-6;
    if (ticks->count < MOST_TICKS && value >= extent->least - slack && value <= extent->most + slack)
        ticks->at[ticks->count++] = value;
}

static Ticks linear_ticks(const Extent *extent, int wanted) {
    const double rough = fmax((extent->most - extent->least) / wanted, 1e-30);
    int n = 3 * (int)floor(log10(rough));
    while (round_number(n) < rough) n++;
    Ticks ticks = {0};
    for (int i = 0; i <= wanted; i++)
        tick_add(&ticks, extent, (ceil(extent->least / round_number(n)) + i) * round_number(n));
    return ticks;
}

/* Sizes are marked in powers of two, and the rest in ones, twos and fives or in powers of ten. */
static Ticks logarithmic_ticks(const Extent *extent, bool binary, int wanted) {
    const double per_doubling = binary ? 1 : 3 / log2(10);
    const int first = (int)floor(log2(extent->least) * per_doubling),
              last = (int)ceil(log2(extent->most) * per_doubling);
    int step = MAX((last - first + wanted - 1) / wanted, 1);
    if (!binary && step > 1) step = (step + 2) / 3 * 3;
    Ticks ticks = {0};
    for (int n = first; n <= last; n++)
        if (n % step == 0) tick_add(&ticks, extent, binary ? exp2(n) : round_number(n));
    return ticks;
}

static Ticks ticks_of(const Axis *axis, const Extent *extent, int wanted) {
    const bool binary = g_strcmp0(axis->unit, "bytes") == 0;
    const Ticks ticks = extent->logarithmic ? logarithmic_ticks(extent, binary, wanted) : linear_ticks(extent, wanted);
    return ticks.count >= 2 ? ticks : (Ticks){{extent->least, extent->most}, 2};
}

/* A few points are marked where they are. */
static Ticks x_ticks(const Plot *plot) {
    Ticks ticks = {0};
    const GArray *xs = ((const Series *)plot->chart->series->pdata[0])->x;
    bool whole = xs->len <= MOST_TICKS;
    for (guint i = 0; whole && i < xs->len; i++) {
        whole = real_at(xs, i) == round(real_at(xs, i));
        tick_add(&ticks, &plot->x, real_at(xs, i));
    }
    const bool spanning = ticks.count && ticks.at[0] == plot->x.least && ticks.at[ticks.count - 1] == plot->x.most;
    return whole && spanning ? ticks : ticks_of(&plot->chart->x, &plot->x, plot->columns / 6);
}

static void scale_rows(Plot *plot) {
    const Ticks ticks = ticks_of(&plot->chart->y, &plot->y, ROWS * 2 / 3);
    for (int i = 0; i < ticks.count; i++) {
        Formatted *label = &plot->scale[extent_cell(&plot->y, ticks.at[i], ROWS)];
        *label = axis_figure(&plot->chart->y, ticks.at[i]);
        label->text[LABEL_WIDTH] = '\0';
        plot->margin = MAX(plot->margin, CHART_INDENT + (int)strlen(label->text));
    }
}

typedef struct {
    int column, row;
} Cell;

static bool cell_of(const Plot *plot, const Series *series, guint index, Cell *cell) {
    const double x = real_at(series->x, index), y = real_at(series->y, index);
    *cell = (Cell){extent_cell(&plot->x, x, plot->columns), extent_cell(&plot->y, y, ROWS)};
    return extent_admits(&plot->x, x) && extent_admits(&plot->y, y);
}

static void plot_joins(Plot *plot, const Series *series) {
    for (guint i = 1; i < series->y->len; i++) {
        Cell from, to;
        if (!cell_of(plot, series, i - 1, &from) || !cell_of(plot, series, i, &to)) continue;
        const int steps = MAX(abs(to.column - from.column), abs(to.row - from.row));
        for (int step = 1; step < steps; step++) {
            const double share = (double)step / steps;
            const long row = lround(from.row + share * (to.row - from.row));
            plot->cells[row][lround(from.column + share * (to.column - from.column))] = '.';
        }
    }
}

static void plot_points(Plot *plot, const Series *series, char marker, bool with_spread) {
    for (guint i = 0; i < series->y->len; i++) {
        Cell cell;
        if (!cell_of(plot, series, i, &cell)) continue;
        const double low = real_at(series->low, i), high = real_at(series->high, i);
        if (with_spread && !isnan(low) && !isnan(high))
            for (int row = extent_cell(&plot->y, low, ROWS); row <= extent_cell(&plot->y, high, ROWS); row++)
                if (!strchr(markers, plot->cells[row][cell.column])) plot->cells[row][cell.column] = '|';
        plot->cells[cell.row][cell.column] = marker;
    }
}

static bool within(const Extent *extent, double value) {
    return value >= extent->least && value <= extent->most;
}

/* The first series is drawn last, so that nothing hides it, and it alone shows its spread. */
static void plot_everything(Plot *plot) {
    const GPtrArray *all = plot->chart->series;
    for (int row = 0; row < ROWS; row++) {
        memset(plot->cells[row], ' ', plot->columns);
        FOR_EACH (const Landmark, landmark, plot->chart->landmarks)
            if (within(&plot->x, landmark->x))
                plot->cells[row][extent_cell(&plot->x, landmark->x, plot->columns)] = ':';
    }
    FOR_EACH (const Series, series, all) plot_joins(plot, series);
    for (guint i = all->len; i-- > 0;) plot_points(plot, all->pdata[i], marker_of(i), i == 0);
}

/* Centres the text on a place of the x axis, unless it would touch what the line already has. */
static bool place_label_at(GString *line, const Plot *plot, double x, const char *text) {
    const long used = g_utf8_strlen(line->str, -1), length = g_utf8_strlen(text, -1), left = plot->margin + 2;
    const long start = MIN(left + extent_cell(&plot->x, x, plot->columns) - length / 2, left + plot->columns - length);
    if (used && start <= used) return false;
    g_string_append_printf(line, "%*s%s", (int)MAX(start - used, 0), "", text);
    return true;
}

static void draw_x_axis(const Terminal *terminal, const Plot *plot) {
    g_autofree char *rule = g_strnfill(plot->columns, '-'), *caption = axis_caption(&plot->chart->x);
    g_autoptr(GString) labels = g_string_new(NULL);
    const Ticks ticks = x_ticks(plot);
    for (int i = 0; i < ticks.count; i++)
        if (place_label_at(labels, plot, ticks.at[i], axis_figure(&plot->chart->x, ticks.at[i]).text))
            rule[extent_cell(&plot->x, ticks.at[i], plot->columns)] = '+';
    terminal_print(terminal, STYLE_DIM, "%*s +%s\n%s\n", plot->margin, "", rule, labels->str);
    g_autofree char *name = chart_shortened(caption, plot->columns);
    if (*name) terminal_print(terminal, STYLE_DIM, "%*s\n", plot->margin + 2 + plot->columns, name);
}

/* A name that would touch its neighbour takes another line. */
static void draw_landmark_names(const Terminal *terminal, const Plot *plot) {
    GString *lines[LANDMARK_ROWS];
    for (int row = 0; row < LANDMARK_ROWS; row++) lines[row] = g_string_new(NULL);
    FOR_EACH (const Landmark, landmark, plot->chart->landmarks) {
        g_autofree char *name = chart_shortened(landmark->name, LABEL_WIDTH);
        for (int row = 0; row < LANDMARK_ROWS && within(&plot->x, landmark->x); row++)
            if (place_label_at(lines[row], plot, landmark->x, name)) break;
    }
    for (int row = LANDMARK_ROWS; row-- > 0;) {
        if (lines[row]->len) terminal_print(terminal, STYLE_PLAIN, "%s\n", lines[row]->str);
        g_string_free(lines[row], true);
    }
}

static void draw_legend(const Terminal *terminal, const Chart *chart) {
    int used = 0;
    FOR_EACH (const Series, series, chart->series) {
        g_autofree char *name = chart_shortened(series->name, terminal->width - 2 * CHART_INDENT);
        const int length = 2 * CHART_INDENT + (int)g_utf8_strlen(name, -1);
        if (used + length > terminal->width) {
            terminal_print(terminal, STYLE_PLAIN, "\n");
            used = 0;
        }
        terminal_print(terminal, STYLE_PLAIN, "%*s%c %s", CHART_INDENT, "", marker_of(series_index), name);
        used += length;
    }
    terminal_print(terminal, STYLE_PLAIN, "\n");
}

void draw_lines(const Terminal *terminal, const Chart *chart, Extent values) {
    Plot plot = {.chart = chart, .x = extent_empty(&chart->x), .y = values};
    FOR_EACH (const Series, series, chart->series) extent_cover(&plot.x, series->x);
    if (plot.x.least > plot.x.most) plot.x.least = plot.x.most = 1;
    /* Small differences must look small: a linear scale starts at zero, and a logarithmic one spans a doubling. */
    plot.y.least = fmin(values.least, values.logarithmic ? values.most / 2 : 0);
    scale_rows(&plot);
    plot.columns = MIN(terminal->width - plot.margin - 2, MOST_COLUMNS);
    plot_everything(&plot);
    draw_landmark_names(terminal, &plot);
    for (int row = ROWS; row-- > 0;) {
        terminal_print(terminal, STYLE_DIM, "%*s |", plot.margin, plot.scale[row].text);
        terminal_print(terminal, STYLE_PLAIN, "%s\n", g_strchomp(plot.cells[row]));
    }
    draw_x_axis(terminal, &plot);
    if (chart->series->len > 1) draw_legend(terminal, chart);
}
