/* Files that hold Runs: cpuwhy's own documents, the text of perf stat, and recordings. */
#pragma once

#include "report/reader.h"

/* The file's Runs, at least one, with their metrics worked out; or NULL. "-" is standard input. Errors name the file.
 */
GPtrArray *load_runs(const char *path, GError **error);

/* The same, and a recording also gets those of these views that it has by default. They are ended by NULL. */
GPtrArray *load_runs_with_views(const char *path, const RecordingVisitor *const *views, GError **error);

/* As load_runs, without a profile's traces and lines, which are most of a document, for reading a great many. */
GPtrArray *load_outlines(const char *path, GError **error);
