/* Input that comes through a pipe, for a reader that has to seek. */
#pragma once

#include "model/base.h"

/* A temporary file without a name that holds `start`, which was already read, and then the rest of the descriptor's
 * bytes. It stands at its beginning. -1 on failure. */
int spool_input(const void *start, size_t length, int descriptor, GError **error);
