#pragma once

#include "symbols/symbols.h"

/* The stack, with the user's functions that left by a tail call put back where the code shows them: an array of
 * CodeAddress, which the caller frees. */
GArray *frames_with_tail_calls(const CodeAddress *frames, size_t depth);

/* The place_of_stack of those frames. */
Place *place_of_calls(const CodeAddress *frames, size_t depth);
