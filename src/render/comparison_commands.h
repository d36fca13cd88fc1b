/* The figures of a comparison, and its table of many commands. */
#pragma once

#include "base/units.h"
#include "model/run.h"
#include "render/terminal.h"

Formatted format_measure(const Comparison *comparison, double value);
Formatted format_ratio(double ratio);

/* "median of 20, from 1.1 s to 1.3 s"; empty for a side that was not timed. The caller frees it. */
char *side_spread(const Comparison *comparison, const Side *side);

/* One sentence on any number of commands but two. The caller frees it. */
char *commands_verdict(const Comparison *comparison);

/* That sentence, their table, and how their cost grows. */
void render_commands(const Terminal *terminal, const Run *run);
