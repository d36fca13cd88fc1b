/* Files that hold Runs: cpuwhy's own documents, and the text of perf stat. */
#pragma once

#include "model/run.h"

/* The file's Runs, at least one, with their metrics worked out; or NULL. "-" is standard input. Errors name the file.
 */
GPtrArray *load_runs(const char *path, GError **error);
