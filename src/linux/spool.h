/* Input that comes through a pipe, kept for a reader that has to seek. */
#pragma once

#include "base/base.h"

/* The descriptor of a temporary file without a name, or -1. */
int spool_open(GError **error);

/* These add at its end, and leave its position at its start. */
bool spool_add(int spool, const void *bytes, size_t length, GError **error);
bool spool_add_rest(int spool, int descriptor, GError **error);
