/* A Chart: lines, bars or a heat map. */
#include "render/html/plot.h"

enum { MOST_BARS_IN_GROUP = 64, MOST_NUMBERED_COLUMNS = 24, MOST_LABELS_ALONG = 16, LANDMARK_ROWS = 2 };

static Scale scale_of_values(const Chart *chart, bool rounded) {
    Scale scale = scale_for(&chart->y, chart->kind != CHART_HEAT);
    FOR_EACH (const Series, series, chart->series) {
        scale_include_all(&scale, series->y);
        if (chart->kind == CHART_HEAT) continue;
        scale_include_all(&scale, series->low);
        scale_include_all(&scale, series->high);
    }
    if (chart->kind == CHART_BARS && chart->y.logarithmic) scale_include(&scale, scale.low / 2);
    /* A heat map of nearly equal figures should look even. */
    if (chart->kind == CHART_HEAT) scale_include(&scale, 2 * scale.low);
    scale_settle(&scale, rounded);
    return scale;
}

static void add_line_legend(Page *page, const Chart *chart) {
    page_add(page, "<ul class=legend>");
    FOR_EACH (const Series, series, chart->series)
        page_add(page, "<li><svg class=\"series s%u\"><path d=\"M2 6h28\"/></svg>%s</li>", series_index % COLOURS,
                 series->name);
    page_add(page, "</ul>\n");
}

static void add_landmarks(Page *page, const Chart *chart, const Scale *x) {
    FOR_EACH (const Landmark, landmark, chart->landmarks) {
        const double at = scale_percent(x, landmark->x);
        if (isnan(at)) continue;
        page_add(page, "<line class=landmark x1=%.2f%% x2=%.2f%% y2=100%% />", at, at);
        page_add(page, "<text class=\"landmark %s\" x=%.2f%% dx=%d y=%u>%s</text>\n", at < 15 ? "after" : "before", at,
                 at < 15 ? 4 : -4, 14 + 14 * (landmark_index % LANDMARK_ROWS), landmark->name);
    }
}

static void add_lines(Page *page, const Chart *chart) {
    const Scale y = scale_of_values(chart, true);
    Scale x = scale_for(&chart->x, false);
    FOR_EACH (const Series, series, chart->series) scale_include_all(&x, series->x);
    scale_settle(&x, false);
    plot_open(page, &x, &y);
    add_landmarks(page, chart, &x);
    FOR_EACH (const Series, series, chart->series) plot_series(page, &x, &y, series, series_index);
    plot_close(page, &x);
    if (chart->series->len > 1) add_line_legend(page, chart);
}

static void add_bar(Page *page, const Scale *scale, const Series *series, guint index, guint colour) {
    const double value = real_at(series->y, index), length = scale_percent(scale, value);
    const double zero = fmax(scale_percent(scale, 0), 0), low = scale_percent(scale, real_at(series->low, index)),
                 high = scale_percent(scale, real_at(series->high, index));
    page_add(page, "<span class=\"track s%u\">", colour % COLOURS);
    if (!isnan(length))
        page_add(page, "<i class=bar style=\"left:%.2f%%;width:%.2f%%\"></i>", fmin(zero, length), fabs(length - zero));
    if (high > low) page_add(page, "<i class=whisker style=\"left:%.2f%%;width:%.2f%%\"></i>", low, high - low);
    page_add(page, "</span><span class=value>%s</span>\n",
             isnan(value) ? "not measured" : format_on_axis(scale->axis, value).text);
}

static void add_bars(Page *page, const Chart *chart) {
    const Scale scale = scale_of_values(chart, false);
    const bool grouped = chart->series->len > 1;
    page_add(page, "<p class=axis>%s%s</p><div class=bars>\n", chart->y.name ?: "",
             chart->y.logarithmic ? " (log scale)" : "");
    FOR_EACH (const char, label, chart->labels) {
        if (grouped) page_add(page, "<b class=group>%s</b>", label);
        FOR_EACH (const Series, series, chart->series) {
            if (series_index == MOST_BARS_IN_GROUP) break;
            if (label_index >= series->y->len) continue;
            page_add(page, "<span>%s</span>", grouped ? series->name : label);
            add_bar(page, &scale, series, label_index, series_index);
        }
    }
    page_add(page, "</div>\n");
}

static void add_heat_row(Page *page, const Chart *chart, const Scale *scale, const Series *series) {
    for (guint i = 0; i < MIN(series->y->len, chart->labels->len); i++) {
        const double value = real_at(series->y, i), heat = scale_percent(scale, value);
        if (isnan(heat))
            page_add(page, "<td class=missing title=\"not measured\">");
        else
            page_add(page, "<td style=\"--heat:%.0f\"%s title=\"%s, %s: %s\">", heat, heat > 50 ? " class=hot" : "",
                     series->name, chart_label(chart, i), format_on_axis(&chart->y, value).text);
        if (chart->labels->len <= MOST_NUMBERED_COLUMNS)
            page_add(page, "%s", isnan(value) ? "-" : format_rounded(value).text);
    }
}

static void add_heat(Page *page, const Chart *chart) {
    const Scale scale = scale_of_values(chart, false);
    const guint columns = chart->labels->len;
    const bool dense = columns > MOST_NUMBERED_COLUMNS;
    const guint stride = dense ? (columns + MOST_LABELS_ALONG - 1) / MOST_LABELS_ALONG : 1;
    page_add(page, "<p class=axis>%s</p><div class=\"heat%s\" style=\"--columns:%u\"><table><tr><td>",
             chart->x.name ?: "", dense ? " dense" : "", columns);
    for (guint i = 0; i < columns; i += stride)
        page_add(page, "<th colspan=%u>%s", MIN(stride, columns - i), chart_label(chart, i));
    FOR_EACH (const Series, series, chart->series) {
        page_add(page, "\n<tr>");
        if (series_index % stride == 0) page_add(page, "<th rowspan=%u><span>%s</span>", stride, series->name);
        add_heat_row(page, chart, &scale, series);
    }
    page_add(page, "</table></div>\n<p class=ramp>%s %s <i></i> %s</p>\n", chart->y.name ?: "",
             format_on_axis(&chart->y, scale.low).text, format_on_axis(&chart->y, scale.high).text);
}

static void add_figures(Page *page, const Chart *chart) {
    page_add(page, "<details><summary>The figures</summary>");
    table_finish(chart_figures(chart), &page->terminal, 0);
    page_add(page, "</details>\n");
}

static bool has_figures(const Chart *chart) {
    FOR_EACH (const Series, series, chart->series)
        for (guint i = 0; i < series->y->len; i++)
            if (!isnan(real_at(series->y, i))) return true;
    return false;
}

void draw_chart(Page *page, const void *subject) {
    static void (*const shapes[])(Page *, const Chart *) = {
        [CHART_LINES] = add_lines, [CHART_BARS] = add_bars, [CHART_HEAT] = add_heat};
    const Chart *chart = subject;
    page->has_verdict = true;
    flow_heading(page, chart->title);
    g_auto(GStrv) paragraphs = g_strsplit(chart->conclusion ?: "", "\n", -1);
    char **next = paragraphs;
    if (*next) terminal_paragraph(&page->terminal, STYLE_PLAIN, 0, "%s", *next++);
    page_add(page, "<figure>\n");
    if (has_figures(chart)) {
        shapes[chart->kind](page, chart);
        if (chart->kind != CHART_HEAT) add_figures(page, chart);
    } else {
        page_add(page, "<p>Nothing was measured.</p>\n");
    }
    page_add(page, "<figcaption><span class=badge>%s</span> ", source_names[chart->source]);
    page_add_prose(page, chart->method ?: "");
    page_add(page, "</figcaption></figure>\n");
    while (*next) terminal_paragraph(&page->terminal, STYLE_PLAIN, 0, "%s", *next++);
}
