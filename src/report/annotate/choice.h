#pragma once

#include "profile/static_cfg.h"
#include "report/annotate/code_tallies.h"

/* The sampled function that `wanted` names: by its name, the end of it, that of something inlined into it, or as
 * MODULE+0xOFFSET. For NULL, the hottest that has code in a file. */
ControlFlowGraph *choose_function(const CodeTallies *tallies, const char *wanted, GPtrArray *warnings, GError **error);
