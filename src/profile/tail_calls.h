#pragma once

#include "symbols/symbols.h"

/* As place_of_stack, but with the user's functions that left by a tail call put back, where the code shows them. */
Place *place_of_calls(const CodeAddress *frames, size_t depth);
