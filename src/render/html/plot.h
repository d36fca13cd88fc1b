/* Axes, and the frame that they make. Lengths are percentages, so a plot fits any width and its text keeps its size. */
#pragma once

#include "render/chart_parts.h"
#include "render/html/page.h"

typedef struct {
    const Axis *axis;
    double low, high;
} Scale;

/* It starts empty; or, if linear and asked to, with zero. */
Scale scale_for(const Axis *axis, bool from_zero);

/* Widens the scale to a value, unless that has no place on such an axis. */
void scale_include(Scale *scale, double value);
void scale_include_all(Scale *scale, const GArray *values);

/* Makes it fit for use, even if it is empty; `rounded` takes its ends out to round figures. */
void scale_settle(Scale *scale, bool rounded);

/* From 0 to 100; NAN for a value that is missing or off the scale. */
double scale_percent(const Scale *scale, double value);

/* With its unit; "-" when it is missing. */
Formatted format_on_axis(const Axis *axis, double value);

/* Opens an SVG element with the grid and its labels; marks may follow. */
void plot_open(Page *page, const Scale *x, const Scale *y);
void plot_close(Page *page, const Scale *x);

/* Draws a series as a line with its spread. A missing figure leaves a gap. */
void plot_series(Page *page, const Scale *x, const Scale *y, const Series *series, guint colour);
