#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* A Run that has counts and no profile: its findings, metrics and warnings, and with -v its counts. */
void render_explanation(const Terminal *terminal, const Run *run);
