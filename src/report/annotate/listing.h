#pragma once

#include "profile/static_cfg.h"
#include "report/annotate/code_tallies.h"

/* Fills the Run's annotation with the function's instructions, and warns of what they lack. */
void list_function(const ControlFlowGraph *cfg, const CodeTallies *tallies, bool att, Run *run);
