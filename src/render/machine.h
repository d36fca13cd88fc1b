/* The reports of `machine`, `check` and `tune`. Each needs run->machine. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

void render_machine(const Terminal *terminal, const Run *run);
void render_check(const Terminal *terminal, const Run *run);
void render_tune(const Terminal *terminal, const Run *run);

/* Every setting, with its value or the reason that it has none. */
void render_settings(const Terminal *terminal, const Machine *machine);
