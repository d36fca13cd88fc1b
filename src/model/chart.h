/* Measured figures with a shape. Whoever measures says what the chart holds; the terminal and the page each draw it. */
#pragma once

#include "base/schema.h"
#include "model/source.h"

typedef enum {
    CHART_LINES, /* each series against its own x */
    CHART_BARS,  /* a group for each label, with a bar for each series */
    CHART_HEAT,  /* a column for each label, and a row for each series */
} ChartKind;

typedef struct {
    char *name;
    char *unit; /* "bytes" is scaled to KiB and MiB; any other is printed as it is; or NULL */
    bool logarithmic;
} Axis;

/* Arrays of double, in which NAN is a figure that could not be had. */
typedef struct {
    char *name;
    GArray *x; /* empty unless the chart has lines */
    GArray *y;
    GArray *low, *high; /* the spread of each y */
} Series;

/* A named place on the x axis, such as the end of a cache. */
typedef struct {
    char *name;
    double x;
} Landmark;

typedef struct {
    char *name; /* for scripts */
    char *title;
    ChartKind kind;
    Axis x, y;            /* in a heat map, y describes the values */
    GPtrArray *labels;    /* texts */
    GPtrArray *series;    /* Series */
    GPtrArray *landmarks; /* Landmark */
    Source source;
    char *method;     /* how the figures and their spread were obtained */
    char *conclusion; /* drawn from them, or NULL */
} Chart;

extern const Schema series_schema, landmark_schema, chart_schema;

Chart *chart_add(GPtrArray *charts, ChartKind kind, const char *name, const char *title);
Axis axis_named(const char *name, const char *unit, bool logarithmic);
Series *chart_add_series(Chart *chart, const char *name);

/* `x` is NAN in a chart without lines. */
void series_add(Series *series, double x, double y, double low, double high);

/* An element of one of a series' arrays, or NAN past its end: a saved document may have been edited. */
static inline double real_at(const GArray *reals, guint index) {
    return index < reals->len ? g_array_index(reals, double, index) : NAN;
}
