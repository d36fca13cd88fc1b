#pragma once

#include "model/call_tree.h"
#include "profile/summary.h"

/* Every stack's time, with the kernel's work and the waits as frames in brackets below the code that asked for them.
 * The activities must have been summarised. */
CallTree *summarise_calls(Aggregator *aggregator, const Scales *scales);
