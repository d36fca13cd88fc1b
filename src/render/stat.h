/* The reports of cpuwhy stat and cpuwhy list. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_stat(const Terminal *terminal, const Run *run);

/* The rows of one interval, which line up with those of the others. */
void render_stat_interval(const Terminal *terminal, const Run *interval, double at_s);

void render_countables(const Terminal *terminal, const Run *run);
