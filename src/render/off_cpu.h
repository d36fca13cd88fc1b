#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* Prints nothing for a Run that has no time off the CPU. */
void render_off_cpu(const Terminal *terminal, const Run *run);
