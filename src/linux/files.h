/* The user's own files: what cpuwhy is given to read, and what it is asked to save. */
#pragma once

#include "model/run.h"

#include <signal.h>

/* Puts off signals to the end of the scope, so that none can strand a temporary file. A write past `ulimit -f` then
 * only fails. */
#define HOLD_SIGNALS() __attribute__((cleanup(signals_release), unused)) const sigset_t signals_before = signals_hold()
sigset_t signals_hold(void);
void signals_release(const sigset_t *before);

/* Whether file_replace is likely to work, checked before any work is done. Leaves nothing behind. */
bool file_check_writable(const char *path, GError **error);

/* A device, a pipe, or the file that standard output or error already goes to. */
bool file_is_written_in_place(const char *path);

/* The file behind any symbolic links, or the path itself when there is none yet. The caller frees it. */
char *file_through_links(const char *path);

/* Replaces a file atomically, through any symbolic link, unless it is one that is written in place. */
bool file_replace(const char *path, const char *bytes, size_t length, GError **error);

typedef bool (*PieceReader)(void *context, const char *bytes, size_t length, GError **error);

/* Hands over a text file in pieces of about 64 KiB, until it ends or `take` fails; "-" is standard input. The text is
 * UTF-8 with no byte order mark, even where Windows saved it as UTF-16. Errors name the file. */
bool file_read_pieces(const char *path, PieceReader take, void *context, GError **error);

/* The PieceReader that gathers a document of up to RUN_MAX_BYTES in a GString. */
bool file_gather_document(void *text, const char *bytes, size_t length, GError **error);

/* Both together. NULL on failure. */
GString *file_read_document(const char *path, GError **error);

/* What to call a file in a message. */
const char *file_label(const char *path);

/* Reads a saved Run; "-" is standard input. Errors name the file. */
Run *file_read_run(const char *path, GError **error);
