#include "render/html/plot.h"

#define LARGEST 1e18 /* and its inverse the smallest: beyond them, only an edited Run has figures */

enum { MOST_TICKS = 9, MOST_MARKED_POINTS = 80 };

Scale scale_for(const Axis *axis, bool from_zero) {
    const double start = from_zero && !axis->logarithmic ? 0 : NAN;
    return (Scale){axis, start, start};
}

void scale_include(Scale *scale, double value) {
    if (!(fabs(value) < LARGEST) || (scale->axis->logarithmic && value < 1 / LARGEST)) return;
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

void scale_include_all(Scale *scale, const GArray *values) {
    for (guint i = 0; i < values->len; i++) scale_include(scale, real_at(values, i));
}

/* The least of 1, 2, 5, 10, 20 ... that is no less; for bytes, the least power of two. */
static double round_up(const Axis *axis, double value) {
    if (axis_in_bytes(axis)) return exp2(ceil(log2(value)));
    const double decade = pow(10, floor(log10(value))), rest = value / decade / (1 + 1e-9);
    return decade * (rest <= 1 ? 1 : rest <= 2 ? 2 : rest <= 5 ? 5 : 10);
}

static double linear_step(const Scale *scale) {
    return round_up(scale->axis, (scale->high - scale->low) / (MOST_TICKS - 2));
}

void scale_settle(Scale *scale, bool rounded) {
    const bool logarithmic = scale->axis->logarithmic;
    if (isnan(scale->low)) scale->low = scale->high = logarithmic;
    if (scale->high - scale->low <= fmax(1e-9 * fabs(scale->high), 1 / LARGEST))
        scale->high = scale->low + fmax(fabs(scale->low), 1);
    if (!rounded) return;
    const double step = linear_step(scale);
    scale->low = logarithmic ? 1 / round_up(scale->axis, 1 / scale->low) : step * floor(scale->low / step);
    scale->high = logarithmic ? round_up(scale->axis, scale->high) : step * ceil(scale->high / step);
}

double scale_percent(const Scale *scale, double value) {
    const double share = scale->axis->logarithmic ? log(value / scale->low) / log(scale->high / scale->low)
                                                  : (value - scale->low) / (scale->high - scale->low);
    return share > -1e-6 && share < 1 + 1e-6 ? percent_within(share) : NAN;
}

Formatted format_on_axis(const Axis *axis, double value) {
    if (isnan(value)) return (Formatted){"-"};
    Formatted result = axis_figure(axis, value);
    if (!axis->unit || axis_in_bytes(axis)) return result;
    g_strlcat(result.text, " ", sizeof result.text);
    g_strlcat(result.text, axis->unit, sizeof result.text);
    return result;
}

/* The first round figure at or after `value`. On a wide logarithmic scale, only some powers are round. */
static double tick_from(const Scale *scale, double value) {
    if (!scale->axis->logarithmic) return linear_step(scale) * ceil(value / linear_step(scale) - 1e-6) + 0.0;
    const double base = axis_in_bytes(scale->axis) ? 2 : 10, powers = log(scale->high / scale->low) / log(base);
    if (base == 10 && powers < 3) return round_up(scale->axis, value);
    const double stride = ceil(powers / MOST_TICKS);
    return pow(base, stride * ceil(log(value) / log(base) / stride - 1e-6));
}

/* On a narrow screen the stylesheet hides every other label along the bottom. */
static void add_ticks(Page *page, const Scale *scale, bool upright) {
    double tick = tick_from(scale, scale->low);
    for (int i = 0; i <= MOST_TICKS + 1 && !isnan(scale_percent(scale, tick)); i++) {
        const double at = scale_percent(scale, tick);
        if (upright)
            page_add(page,
                     "<line class=grid x2=100%% y1=%.2f%% y2=%.2f%% /><text class=y x=-6 y=%.2f%% dy=4>%s</text>\n",
                     100 - at, 100 - at, 100 - at, axis_figure(scale->axis, tick).text);
        else
            page_add(page, "<text class=\"x%s\" x=%.2f%% y=100%% dy=18>%s</text>\n", i % 2 ? " odd" : "", at,
                     axis_figure(scale->axis, tick).text);
        tick = tick_from(scale, scale->axis->logarithmic ? tick * 1.01 : tick + linear_step(scale) / 2);
    }
}

static void add_axis_name(Page *page, const Axis *axis, const char *side) {
    g_autofree char *caption = axis_caption(axis);
    page_add(page, "<p class=\"axis %s\">%s%s</p>\n", side, caption, axis->logarithmic ? " (log scale)" : "");
}

void plot_open(Page *page, const Scale *x, const Scale *y) {
    add_axis_name(page, y->axis, "y");
    page_add(page, "<div class=plot><svg role=img aria-label=\"%s against %s\">\n", y->axis->name ?: "y",
             x->axis->name ?: "x");
    add_ticks(page, y, true);
    add_ticks(page, x, false);
}

void plot_close(Page *page, const Scale *x) {
    page_add(page, "</svg></div>\n");
    add_axis_name(page, x->axis, "x");
}

static void add_path(Page *page, const Scale *x, const Scale *y, const Series *series) {
    page_add(page, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=none><path d=\"");
    bool joined = false;
    for (guint i = 0; i < series->y->len; i++) {
        const double left = scale_percent(x, real_at(series->x, i)), up = scale_percent(y, real_at(series->y, i));
        if (!isnan(left + up)) page_add(page, joined ? "L%.2f %.2f" : "M%.2f %.2fh0", left, 100 - up);
        joined = !isnan(left + up);
    }
    page_add(page, "\"/></svg>\n");
}

static void add_point(Page *page, const Scale *x, const Scale *y, const Series *series, guint i) {
    const double left = scale_percent(x, real_at(series->x, i)), up = scale_percent(y, real_at(series->y, i));
    const double low = scale_percent(y, real_at(series->low, i)), high = scale_percent(y, real_at(series->high, i));
    if (isnan(left + up)) return;
    if (!isnan(low + high))
        page_add(page, "<line class=spread x1=%.2f%% x2=%.2f%% y1=%.2f%% y2=%.2f%% />", left, left, 100 - low,
                 100 - high);
    page_add(page, "<circle cx=%.2f%% cy=%.2f%% r=%s><title>%s: %s at %s</title></circle>\n", left, 100 - up,
             series->y->len <= MOST_MARKED_POINTS ? "2.5" : "1", series->name,
             format_on_axis(y->axis, real_at(series->y, i)).text, format_on_axis(x->axis, real_at(series->x, i)).text);
}

void plot_series(Page *page, const Scale *x, const Scale *y, const Series *series, guint colour) {
    page_add(page, "<g class=\"series s%u\">", colour % COLOURS);
    add_path(page, x, y, series);
    for (guint i = 0; i < series->y->len; i++) add_point(page, x, y, series, i);
    page_add(page, "</g>\n");
}
