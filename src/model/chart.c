#include "model/chart.h"

static const char *const chart_kind_names[] = {"lines", "bars", "heat", NULL};

SCHEMA(axis_schema, Axis, FIELD(Axis, name), FIELD(Axis, unit), FIELD(Axis, logarithmic));

SCHEMA(series_schema, Series, REQUIRED(Series, name), FIELD(Series, x), FIELD(Series, y), FIELD(Series, low),
       FIELD(Series, high));

SCHEMA(landmark_schema, Landmark, REQUIRED(Landmark, name), REQUIRED(Landmark, x));

SCHEMA(chart_schema, Chart, REQUIRED(Chart, name), REQUIRED(Chart, title), CHOICE(Chart, kind, chart_kind_names),
       RECORD(Chart, x, axis_schema), RECORD(Chart, y, axis_schema), FIELD(Chart, labels),
       LIST(Chart, series, series_schema), LIST(Chart, landmarks, landmark_schema), CHOICE(Chart, source, source_names),
       FIELD(Chart, method), FIELD(Chart, conclusion));

Chart *chart_add(GPtrArray *charts, ChartKind kind, const char *name, const char *title) {
    Chart *chart = schema_append(charts, &chart_schema);
    chart->kind = kind;
    chart->name = g_strdup(name);
    chart->title = g_strdup(title);
    return chart;
}

Axis axis_named(const char *name, const char *unit, bool logarithmic) {
    return (Axis){g_strdup(name), g_strdup(unit), logarithmic};
}

Series *chart_add_series(Chart *chart, const char *name) {
    Series *series = schema_append(chart->series, &series_schema);
    series->name = g_strdup(name);
    return series;
}

void series_add(Series *series, double x, double y, double low, double high) {
    if (!isnan(x)) g_array_append_val(series->x, x);
    g_array_append_val(series->y, y);
    g_array_append_val(series->low, low);
    g_array_append_val(series->high, high);
}
