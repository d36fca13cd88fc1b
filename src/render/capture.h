#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* What `record` wrote. Prints nothing for a Run that has no capture. */
void render_capture(const Terminal *terminal, const Run *run);
