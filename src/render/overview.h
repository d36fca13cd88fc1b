/* The general views of a recording. Each needs run->report and, unless it only lists events, run->profile. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* Without the warnings, which come after any other views. */
void render_overview(const Terminal *terminal, const Run *run);

/* What `explain` makes of it; also without the warnings. */
void render_recording_diagnosis(const Terminal *terminal, const Run *run);
