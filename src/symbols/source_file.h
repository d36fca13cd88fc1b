/* Where a live program's source files are, which may be inside its container. For this layer alone. */
#pragma once

#include "symbols/symbols.h"

#include <sys/types.h>

typedef struct SourceRoot SourceRoot;

/* The process's root, kept open so that it outlasts the process; NULL when it is cpuwhy's own. The list owns it. */
const SourceRoot *source_root_of(GPtrArray *roots, pid_t pid);
GPtrArray *source_roots_create(void);

/* A descriptor for a regular file below that root, which may be NULL, or else below cpuwhy's; or -1. */
int source_file_open(const SourceRoot *root, const char *path);
