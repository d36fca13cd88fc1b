#include "render/chart_parts.h"
#include "render/table.h"

#include <string.h>

enum { NAME_WIDTH = 10, ROW_NAME_WIDTH = 24, MOST_ROWS = 64, COLUMN_GAP = 2 };

static const char shades[] = ".:-=+*#@";
enum { SHADES = sizeof shades - 1 };

/* A map too large for the terminal is drawn in blocks of cells, one character for each. */
typedef struct {
    const Chart *chart;
    Extent values;
    guint columns, block_columns, block_rows;
} HeatMap;

static bool figures_fit(const Terminal *terminal, const HeatMap *map) {
    const Chart *chart = map->chart;
    size_t width = MIN(strlen(chart->x.name ?: ""), NAME_WIDTH);
    FOR_EACH (const Series, series, chart->series) width = MAX(width, MIN(strlen(series->name), ROW_NAME_WIDTH));
    width += CHART_INDENT;
    for (guint column = 0; column < map->columns && width <= (size_t)terminal->width; column++) {
        size_t widest = MIN(strlen(chart_label(chart, column)), NAME_WIDTH);
        FOR_EACH (const Series, series, chart->series)
            widest = MAX(widest, strlen(axis_figure(&chart->y, real_at(series->y, column)).text));
        width += COLUMN_GAP + widest;
    }
    return width <= (size_t)terminal->width && chart->series->len <= MOST_ROWS;
}

static void draw_figures(const Terminal *terminal, const HeatMap *map) {
    const Chart *chart = map->chart;
    g_autofree char *side_times = chart_shortened(chart->x.name ?: "", NAME_WIDTH);
    g_autoptr(GString) headings = g_string_new(g_strdelimit(side_times, "|", ' '));
    for (guint column = 0; column < map->columns; column++) {
        g_autofree char *label = chart_shortened(chart_label(chart, column), NAME_WIDTH);
        g_string_append_printf(headings, "|>%s", g_strdelimit(label, "|", ' '));
    }
    Table *table = table_create(headings->str);
    FOR_EACH (const Series, series, chart->series) {
        g_autofree char *name = chart_shortened(series->name, ROW_NAME_WIDTH);
        table_cell(table, STYLE_PLAIN, "%s", name);
        for (guint column = 0; column < map->columns; column++)
            table_cell(table, STYLE_PLAIN, "%s", axis_figure(&chart->y, real_at(series->y, column)).text);
    }
    table_finish(table, terminal, CHART_INDENT);
}

static char block_shade(const HeatMap *map, guint top, guint left) {
    double sum = 0, count = 0;
    for (guint row = top; row < MIN(top + map->block_rows, map->chart->series->len); row++) {
        const Series *series = map->chart->series->pdata[row];
        for (guint column = left; column < MIN(left + map->block_columns, series->y->len); column++) {
            if (!extent_admits(&map->values, real_at(series->y, column))) continue;
            sum += real_at(series->y, column);
            count++;
        }
    }
    return count ? shades[extent_cell(&map->values, sum / count, SHADES)] : ' ';
}

static void draw_margin(const Terminal *terminal, const char *text) {
    g_autofree char *name = chart_shortened(text, NAME_WIDTH);
    terminal_print(terminal, STYLE_DIM, "%*s%s ", CHART_INDENT + NAME_WIDTH - (int)g_utf8_strlen(name, -1), "", name);
}

static void draw_column_labels(const Terminal *terminal, const HeatMap *map, int cell_width) {
    enum { SPACING = 8 };
    const guint step = map->block_columns * SPACING / cell_width;
    draw_margin(terminal, map->chart->x.name ?: "");
    for (guint column = 0; column < map->columns; column += step) {
        g_autofree char *label = chart_shortened(chart_label(map->chart, column), SPACING - 1);
        terminal_print(terminal, STYLE_DIM, "%-*s", column + step < map->columns ? SPACING : 0, label);
    }
    terminal_print(terminal, STYLE_PLAIN, "\n");
}

static void draw_key(const Terminal *terminal, const HeatMap *map) {
    const Axis *axis = &map->chart->y;
    g_autofree char *blocks =
        g_strdup_printf("; a character is the mean of %u by %u cells", map->block_rows, map->block_columns);
    terminal_paragraph(terminal, STYLE_DIM, CHART_INDENT, "Shades %s run from %s to %s%s.", shades,
                       axis_figure(axis, map->values.least).text, axis_figure(axis, map->values.most).text,
                       map->block_rows * map->block_columns > 1 ? blocks : "");
}

static void draw_shades(const Terminal *terminal, HeatMap *map) {
    const guint room = (terminal->width - CHART_INDENT - NAME_WIDTH - 1) / 8 * 8, rows = map->chart->series->len;
    const int cell_width = 2 * map->columns <= room ? 2 : 1; /* two characters make a square */
    map->block_columns = (map->columns + room - 1) / room;
    map->block_rows = (rows + MOST_ROWS - 1) / MOST_ROWS;
    draw_column_labels(terminal, map, cell_width);
    for (guint row = 0; row < rows; row += map->block_rows) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint column = 0; column < map->columns; column += map->block_columns)
            for (int i = 0; i < cell_width; i++) g_string_append_c(line, block_shade(map, row, column));
        draw_margin(terminal, ((const Series *)map->chart->series->pdata[row])->name);
        terminal_print(terminal, STYLE_PLAIN, "%s\n", line->str);
    }
    draw_key(terminal, map);
}

void draw_heat(const Terminal *terminal, const Chart *chart, Extent values) {
    HeatMap map = {chart, values, chart_longest_series(chart)};
    if (figures_fit(terminal, &map))
        draw_figures(terminal, &map);
    else
        draw_shades(terminal, &map);
}
