#include "render/chart.h"

#include "render/chart_parts.h"

enum { CHART_WIDTH = 80 };

static void render_figures(const Terminal *terminal, const Chart *chart) {
    terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(chart_figures(chart), terminal, CHART_INDENT);
    terminal_paragraph(terminal, STYLE_DIM, CHART_INDENT, "Source: %s. %s", source_names[chart->source],
                       chart->method ?: "");
}

static void render_picture(const Terminal *terminal, const Chart *chart) {
    static void (*const draw[])(const Terminal *, const Chart *, Extent) = {
        [CHART_LINES] = draw_lines, [CHART_BARS] = draw_bars, [CHART_HEAT] = draw_heat};
    Extent values = extent_empty(&chart->y);
    FOR_EACH (const Series, series, chart->series) extent_cover(&values, series->y);
    if (values.least > values.most) {
        terminal_paragraph(terminal, STYLE_DIM, CHART_INDENT, "No figures to draw.");
        return;
    }
    g_autofree char *caption = axis_caption(&chart->y);
    terminal_paragraph(terminal, STYLE_DIM, CHART_INDENT, "%s%s", caption, values.logarithmic ? " (log scale)" : "");
    draw[chart->kind](terminal, chart, values);
}

void render_chart(const Terminal *terminal, const Chart *chart) {
    if (terminal_draw(terminal, PICTURE_CHART, chart)) return;
    Terminal page = *terminal;
    page.width = MIN(page.width, CHART_WIDTH);
    terminal_paragraph(&page, STYLE_BOLD, 0, "%s", chart->title);
    render_picture(&page, chart);
    if (page.verbose) render_figures(&page, chart);
    if (!chart->conclusion) return;
    g_auto(GStrv) paragraphs = g_strsplit(chart->conclusion, "\n", -1);
    terminal_print(&page, STYLE_PLAIN, "\n");
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        terminal_paragraph(&page, STYLE_PLAIN, CHART_INDENT, "%s", *paragraph);
}

void render_charts(const Terminal *terminal, const GPtrArray *charts) {
    FOR_EACH (const Chart, chart, charts) {
        if (chart_index) terminal_print(terminal, STYLE_PLAIN, "\n");
        render_chart(terminal, chart);
    }
}
