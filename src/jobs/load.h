/* Files that hold Runs: cpuwhy's own documents, and the text of perf stat. */
#pragma once

#include "model/run.h"

/* The file's Runs, at least one, with their metrics worked out; or NULL. "-" is standard input. Errors name the file.
 */
GPtrArray *load_runs(const char *path, GError **error);

/* The same without a profile's traces and lines, which are most of a document, for reading a great many. */
GPtrArray *load_outlines(const char *path, GError **error);
