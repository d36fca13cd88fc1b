/* What was seen of one instruction, in a few words. */
#pragma once

#include "report/annotate/code_tallies.h"

/* These add phrases to a list of strings. `whole_s` is the function's time. */
void note_traced(const Site *site, double whole_s, GPtrArray *notes);

/* `runs` is how often the branch stacks show it running, or 0. */
void note_recorded(const CodeTally *tally, bool conditional, int64_t runs, GPtrArray *notes);
