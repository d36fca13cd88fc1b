/* perf's cache of binaries by build id, which lets a recording keep its names after the program has been rebuilt. */
#pragma once

#include "symbols/symbols.h"

/* Copies the module's file there, unless it is the system's or is there already. A failure costs only those names.
 * cpuwhy's own copies stay within 1 GiB: those recorded longest ago go first, and perf's are never touched. */
void build_cache_keep(Module *module);
