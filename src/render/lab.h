/* A Run that holds an experiment, or the list of them. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_lab(const Terminal *terminal, const Run *run);
