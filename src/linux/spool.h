/* Temporary files: for input that comes through a pipe to a reader that has to seek, and for a command's output. */
#pragma once

#include "base/base.h"

#define SPOOL_MAX_BYTES (2048 * MIB)

/* Whether piped input of this size is within that. */
bool spool_allows(int64_t size, GError **error);

/* The descriptor of a temporary file without a name, to which every write appends; or -1. */
int spool_open(GError **error);

/* These add at its end, and leave its position at its start. They fail past SPOOL_MAX_BYTES, or half of the
 * space that was free. */
bool spool_add(int spool, const void *bytes, size_t length, GError **error);
bool spool_add_rest(int spool, int descriptor, GError **error);
