/* The parts of a report that every command shares. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

/* Prints the numbered findings, each after an empty line, and returns how many. `whole` is what their shares are of:
 * "the time" or "the gap". A page folds the small ones away, and does not count them. */
int render_findings(const Terminal *terminal, const GPtrArray *findings, const char *whole);

typedef struct {
    const Finding *finding;
    int rank; /* from 1 */
    const char *whole;
} RankedFinding;

/* What to try, what to expect of it, and how to be sure. */
void render_remedy(const Terminal *terminal, const Finding *finding);

const char *phase_title(const Phase *phase);

void render_warnings(const Terminal *terminal, const Run *run);
