/* From figures to charts and words. Nothing here measures. */
#pragma once

#include "base/units.h"
#include "model/experiment.h"
#include "model/run.h"

typedef enum {
    CONTRAST_UNCLEAR, /* the spreads allow both an effect and none, or a figure is missing */
    CONTRAST_ALIKE,
    CONTRAST_HIGHER,
    CONTRAST_LOWER,
} Contrast;

/* It differs from the base only if by a tenth or more, and with spreads that do not meet. */
Contrast contrast(Quantity quantity, Quantity base);

/* Appends "takes 3.2 times as long as BASE (4.8 ns against 1.5 ns)", or whatever the two times do show. */
void say_contrast(GString *text, Quantity ns, Quantity base_ns, const char *base);

/* 1.65, 12.4, 1,200 */
Formatted format_times(double times);
Formatted format_ns(double ns);

Quantity ns_of(const Experiment *experiment, const char *condition, double x);

/* A chart of times for one unit of work, with the experiment's method and what it varies. */
Chart *lab_chart(const Experiment *experiment, Run *run, ChartKind kind, const char *name, const char *title);

void series_add_quantity(Series *series, double x, Quantity quantity);

/* One figure of all the conditions with this name, as a series. In a chart without lines, the x of the first series
 * become the labels. */
void chart_add_conditions(Chart *chart, const Experiment *experiment, const char *name, const char *figure);

/* A bar of the chart's only series for each condition. */
void chart_add_bars(Chart *chart, const Experiment *experiment);

/* Frees the text. */
void chart_conclude(Chart *chart, GString *text);
