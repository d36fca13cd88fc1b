/* A Run that holds a comparison, of two sides or of many. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_comparison(const Terminal *terminal, const Run *run);

/* For a pull request: the verdict and a table, with the whole report below them. */
void render_comparison_markdown(const Terminal *terminal, const Run *run);

/* Draws a bar on standard error, if that is a terminal, and wipes it at a share of 1. */
void render_duel_progress(double share, int64_t pairs);
