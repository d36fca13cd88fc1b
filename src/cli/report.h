/* What `explain` shares with `report`. */
#pragma once

#include "cli/command.h"
#include "report/reader.h"

/* Those of cli/report_views.h, ended by NULL. */
extern const RecordingVisitor *const report_visitors[];

/* These show a Run that has a `report` section, with every view that it holds: as `report` does, and diagnosed. */
void render_recording(const Terminal *terminal, const Run *run);
void render_recording_explained(const Terminal *terminal, const Run *run);
