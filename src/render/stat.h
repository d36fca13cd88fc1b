/* The reports of cpuwhy stat and cpuwhy list. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_stat(const Terminal *terminal, const Run *run);

/* Each repeat's time, and how far it is from the mean. */
void render_stat_repeats(const Terminal *terminal, const Run *run);

/* The metrics alone, as one row under their names. With a separator that is CSV. `at_s` is the end of an interval, or
 * NAN. */
void render_stat_metrics(const Terminal *terminal, const Run *run, const char *separator, double at_s, bool headed);

/* The rows of one interval, in perf's columns, and the comment that goes above the first. */
void render_stat_interval_heading(const Terminal *terminal);
void render_stat_interval(const Terminal *terminal, const Run *interval, double at_s);

void render_countables(const Terminal *terminal, const Run *run);
