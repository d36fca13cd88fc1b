/* Counts and metrics, for people. */
#pragma once

#include "base/units.h"
#include "model/run.h"
#include "render/terminal.h"

/* Each prints an empty line and a table, or nothing when it has nothing to show. What has no value is listed below the
 * table, by reason. */
void render_counts(const Terminal *terminal, const GPtrArray *counts);

/* Abnormal values stand out, with their meaning and normal range; -v adds those, and the formula, for the rest. */
void render_metrics(const Terminal *terminal, const GPtrArray *metrics);

/* 1,234,567; 12.35 for a count with a unit. */
Formatted format_count_value(const Count *count);

/* 1.25, 12.5%, 3.1 GHz; "-" for no value. */
Formatted format_metric(const Metric *metric);
