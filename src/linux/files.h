/* The user's own files: what cpuwhy is given to read, and what it is asked to save. */
#pragma once

#include "model/run.h"

/* Whether file_replace is likely to work, checked before any work is done. Leaves nothing behind. */
bool file_check_writable(const char *path, GError **error);

/* Replaces a regular file atomically, through any symbolic link. A device, a pipe, or the file that standard output
 * or error already goes to is written in place. */
bool file_replace(const char *path, const char *bytes, size_t length, GError **error);

typedef bool (*PieceReader)(void *context, const char *bytes, size_t length, GError **error);

/* Hands over a file in pieces of 64 KiB, until it ends or `take` fails; "-" is standard input. Errors name the file. */
bool file_read_pieces(const char *path, PieceReader take, void *context, GError **error);

/* The PieceReader that gathers a document in a GString, without the byte order mark that editors on Windows add. */
bool file_gather_document(void *text, const char *bytes, size_t length, GError **error);

/* What to call a file in a message. */
const char *file_label(const char *path);

/* Reads a saved Run; "-" is standard input. Errors name the file. */
Run *file_read_run(const char *path, GError **error);
