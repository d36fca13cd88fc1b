/* What a recording says about itself, as the comments that perf puts before a report or a script. */
#pragma once

#include "formats/perf_data/file.h"
#include "render/terminal.h"

void render_perf_header(const Terminal *terminal, const PerfFile *file);

/* "BUILD-ID PATH" for each file that the recording lists. */
void render_build_ids(const Terminal *terminal, const PerfFile *file);
