/* The parts of a report that every command shares. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* Causes with a smaller share are shown only with -v. */
#define NOTABLE_SHARE 0.10

/* Prints the numbered findings, each after an empty line, and returns how many. `whole` is what their shares are of:
 * "the time" or "the gap". */
int render_findings(const Terminal *terminal, const GPtrArray *findings, const char *whole);

void render_warnings(const Terminal *terminal, const Run *run);
