/* The views of `report` that go by branch stacks, memory samples and registers. Each prints nothing for a Run that
 * lacks its section. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_branch_profile(const Terminal *terminal, const Run *run);
void render_access_profile(const Terminal *terminal, const Run *run);
void render_contention(const Terminal *terminal, const Run *run);
