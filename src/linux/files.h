/* The user's own files: what cpuwhy is given to read, and what it is asked to save. */
#pragma once

#include "model/run.h"

/* Whether file_replace is likely to work, checked before any work is done. Leaves nothing behind. */
bool file_check_writable(const char *path, GError **error);

/* Replaces a regular file atomically, through any symbolic link. A device, a pipe, or the file that standard output
 * or error already goes to is written in place. */
bool file_replace(const char *path, const char *bytes, size_t length, GError **error);

/* Reads a saved Run; "-" is standard input. Errors name the file. */
Run *file_read_run(const char *path, GError **error);
