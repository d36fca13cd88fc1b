/* Charts drawn in text, from made-up figures. */
#include "render/chart.h"

#include <stdlib.h>
#include <string.h>

static GPtrArray *charts;

static char *drawn(const Chart *chart, int width, bool verbose) {
    char *text;
    size_t length;
    const Terminal terminal = {.stream = open_memstream(&text, &length), .width = width, .verbose = verbose};
    render_chart(&terminal, chart);
    fclose(terminal.stream);
    if (g_test_verbose()) fputs(text, stdout);
    return text;
}

static void assert_shows(const char *text, const char *pattern) {
    if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0)) g_error("no /%s/ in:\n%s", pattern, text);
}

static void assert_fits(const char *text, int width) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) g_assert_cmpint(g_utf8_strlen(*line, -1), <=, width);
}

static void test_lines(void) {
    Chart *chart = chart_add(charts, CHART_LINES, "latency", "Latency against size");
    chart->x = axis_named("size", "bytes", true);
    chart->y = axis_named("latency", "ns", true);
    chart->conclusion = g_strdup("Two steps.\nAnd a remark.");
    Series *series = chart_add_series(chart, "random");
    for (int64_t size = 4 * KIB; size <= 1024 * MIB; size *= 2) {
        const double ns = size <= 32 * KIB ? 1 : size <= 8 * MIB ? 10 : 100;
        series_add(series, size, ns, ns, ns);
    }
    *(Landmark *)schema_append(chart->landmarks, &landmark_schema) = (Landmark){g_strdup("L1d"), 32 * KIB};
    g_autofree char *text = drawn(chart, 120, false), *narrow = drawn(chart, 40, false), *full = drawn(chart, 80, true);
    assert_fits(text, 80);
    assert_fits(narrow, 40);
    assert_shows(text, "^ +L1d\n +100 \\| +: +(\\*\\.+){6}\\*$");
    assert_shows(text, "^ +1 \\|(\\*\\.+){3}\\*$");
    assert_shows(text, "4 KiB .* 1 MiB .* 256 MiB$");
    assert_shows(text, "^  Two steps.\n  And a remark.$");
    assert_shows(full, "^ +16 MiB +100 +100 +100$");
}

static void test_bars(void) {
    Chart *chart = chart_add(charts, CHART_BARS, "cost", "Cost");
    chart->y = axis_named("time", "ns", false);
    texts_add(chart->labels, "short");
    texts_add(chart->labels, "long");
    texts_add(chart->labels, "missing");
    Series *series = chart_add_series(chart, "time");
    series_add(series, NAN, 10, 10, 10);
    series_add(series, NAN, 40, 30, 50);
    series_add(series, NAN, NAN, NAN, NAN);
    g_autofree char *text = drawn(chart, 75, false);
    assert_shows(text, "^  short +#{10} +10  10 to 10$");
    assert_shows(text, "^  long +#{30}={10}-{10}  40  30 to 50$");
    assert_shows(text, "^  missing +-$");
}

static Chart *two_sockets(int cpus) {
    Chart *chart = chart_add(charts, CHART_HEAT, "cores", "Core to core");
    chart->x = axis_named("CPU", NULL, false);
    for (int row = 0; row < cpus; row++) {
        texts_add(chart->labels, "%d", row);
        Series *series = chart_add_series(chart, chart->labels->pdata[row]);
        for (int column = 0; column < cpus; column++)
            series_add(series, NAN, row == column ? NAN : 2 * row / cpus == 2 * column / cpus ? 20 : 90, NAN, NAN);
    }
    return chart;
}

static void test_heat(void) {
    g_autofree char *small = drawn(two_sockets(4), 80, false), *large = drawn(two_sockets(256), 80, false);
    assert_shows(small, "^  1 +20 +- +90 +90$");
    assert_fits(large, 80);
    assert_shows(large, "^ +0 \\.{32}@{32}$");
    assert_shows(large, "^ +252 @{32}\\.{32}$");
    assert_shows(large, "from 20 to 90");
}

static void add_odd_figures(GArray *figures) {
    static const double odd[] = {NAN, 0, -1, 1, 1, 1 + 1e-15, 4096, 1e-300, 1e308, -1e308, 1e29, -1e29, INFINITY};
    for (int count = g_test_rand_int_range(0, 5); count > 0; count--)
        g_array_append_val(figures, odd[g_test_rand_int_range(0, G_N_ELEMENTS(odd))]);
}

static void test_edited(void) {
    for (int round = 0; round < 3000; round++) {
        Chart *chart = chart_add(charts, round % 3, "edited", "Edited");
        chart->x = axis_named(g_test_rand_bit() ? "a|b" : NULL, g_test_rand_bit() ? "bytes" : NULL, g_test_rand_bit());
        chart->y = axis_named(NULL, g_test_rand_bit() ? "bytes" : "%s", g_test_rand_bit());
        if (g_test_rand_bit()) texts_add(chart->labels, "one|\ntwo\033[2J");
        *(Landmark *)schema_append(chart->landmarks, &landmark_schema) = (Landmark){g_strnfill(200, 'm'), 1};
        for (int count = g_test_rand_int_range(0, 3); count > 0; count--) {
            Series *series = chart_add_series(chart, "\033[31mred");
            GArray *const arrays[] = {series->x, series->y, series->low, series->high};
            for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) add_odd_figures(arrays[i]);
        }
        g_autofree char *text = drawn(chart, g_test_rand_int_range(40, 121), g_test_rand_bit());
        g_assert_true(g_str_has_prefix(text, "Edited\n"));
        g_assert_null(strchr(text, '\033'));
        g_assert_null(strstr(text, "nan"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    charts = g_ptr_array_new_with_free_func(chart_schema.destroy);
    g_test_add_func("/chart/lines", test_lines);
    g_test_add_func("/chart/bars", test_bars);
    g_test_add_func("/chart/heat", test_heat);
    g_test_add_func("/chart/edited", test_edited);
    return g_test_run();
}
