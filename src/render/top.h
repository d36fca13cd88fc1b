/* One frame of cpuwhy top. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* On a terminal it takes the place of the last, and fits the window; anywhere else it follows it. `run` is NULL when
 * nothing was busy. */
void render_top(const Terminal *terminal, const Run *run);
