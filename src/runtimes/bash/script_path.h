/* bash keeps a script's name as it was spelt, which may be relative to a directory that the script has since left. */
#pragma once

#include <sys/types.h>

/* The file's real path, interned; or `source` itself if it cannot be found. */
const char *script_path(pid_t pid, const char *source);
