/* The opening of a report: where the time goes, and which commands took it. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_hot_paths(const Terminal *terminal, const Run *run);
void render_processes(const Terminal *terminal, const Run *run);

/* What a path's time is spent on: "in re.compile", "in fsync, waiting for storage". The caller frees it. */
char *hot_path_doing(const HotPath *path);
