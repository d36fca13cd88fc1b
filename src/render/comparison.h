/* A Run that holds a comparison, of two sides or of many. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_comparison(const Terminal *terminal, const Run *run);

/* For a pull request: the verdict and a table, with the whole report below them. */
void render_comparison_markdown(const Terminal *terminal, const Run *run);

/* The progress bar, with the runs of each command so far. */
void render_timing_progress(double share, int64_t rounds);
