#pragma once

#include "model/run.h"

/* Checks the counts of a Run that was read from text, and works out its metrics. Those that the text printed can be
 * wrong, so they stand only where the counts cannot give them. */
void counts_complete_paste(Run *run);
