/* The main job's report. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* The Run must have a profile. */
void render_report(const Terminal *terminal, const Run *run);
