#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* An empty line and the tree of the regions that the program marked; nothing when it marked none. */
void render_regions(const Terminal *terminal, const Run *run);
