/* What the three kinds of chart share, in text and on a page. */
#pragma once

#include "base/units.h"
#include "model/chart.h"
#include "render/table.h"

enum { CHART_INDENT = 2 };

/* The values that an axis covers. */
typedef struct {
    double least, most; /* crossed, until there is a value */
    bool logarithmic;
} Extent;

Extent extent_empty(const Axis *axis);

/* Whether such an axis has a place for the value: NAN has none, and a logarithmic axis none for zero or less. */
bool extent_admits(const Extent *extent, double value);

/* Widens it to hold the values that it admits. */
void extent_cover(Extent *extent, const GArray *values);

/* Which of `count` cells the value falls in, from 0; one beyond an end falls in that end. */
int extent_cell(const Extent *extent, double value, int count);

bool axis_in_bytes(const Axis *axis);

/* Without its unit, unless that is bytes; "-" for NAN. */
Formatted axis_figure(const Axis *axis, double value);

/* "latency, ns". The caller frees it. */
char *axis_caption(const Axis *axis);

/* On one line and at most `width` characters long. The caller frees it. */
char *chart_shortened(const char *text, int width);

/* The label of a group of bars or of a column, or "" past the last. */
const char *chart_label(const Chart *chart, guint index);

/* The most figures in any series. */
guint chart_longest_series(const Chart *chart);

/* Every figure, with its spread. */
Table *chart_figures(const Chart *chart);

/* Each is given a chart with a figure that its y axis admits, and the extent of those. */
void draw_lines(const Terminal *terminal, const Chart *chart, Extent values);
void draw_bars(const Terminal *terminal, const Chart *chart, Extent values);
void draw_heat(const Terminal *terminal, const Chart *chart, Extent values);
