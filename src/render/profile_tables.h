/* The figures behind the main job's verdict. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_hot_lines(const Terminal *terminal, const Run *run, guint most);
void render_profile_tables(const Terminal *terminal, const Run *run);
