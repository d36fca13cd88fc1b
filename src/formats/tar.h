#pragma once

#include "base/base.h"

/* A .tar.gz of a table from absolute paths to texts, each of which gets a final newline. It names no owner and no
 * time. NULL if a path is too long for the format. */
GBytes *tar_of_texts(GHashTable *files, GError **error);
