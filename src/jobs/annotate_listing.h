#pragma once

#include "profile/report/code_tallies.h"
#include "profile/report/routine.h"

/* Fills the Run's annotation with the function's instructions, and warns of what they lack. */
void list_routine(const Routine *routine, const CodeTallies *tallies, bool att, Run *run);
