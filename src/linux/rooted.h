/* Files below another root: a container's, or a snapshot's. */
#pragma once

#include "base/base.h"

/* Opens a path for reading, without blocking, as a process would whose root is that directory: neither ".." nor an
 * absolute link leads out of it. Gives -1, with errno set, on failure. */
int open_in_root(int root, const char *path);
