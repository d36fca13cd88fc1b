/* Finding files below the sysroot. Paths are absolute as that machine sees them. */
#pragma once

#include "machine/cpus.h"

/* The existing paths that fit a shell pattern, in natural order. Directories named cpuN count only for the `cpus`
 * given, or all for NULL. The caller frees the list. */
GPtrArray *paths_matching(const char *pattern, const Cpus *cpus);

/* Whether a path exists, and no symbolic link leads it out of a snapshot and into this machine. */
bool path_is_inside(const char *path);
