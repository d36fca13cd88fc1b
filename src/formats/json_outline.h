#pragma once

#include "base/base.h"

/* Whether a file that starts like this holds a Run, and not the output of perf stat. */
bool json_starts_run(const char *bytes, size_t length);

/* Blanks what stands around a pasted Run: a title, the program's output, or Markdown's fence. */
void json_isolate_run(GString *text);

/* Empties, in JSON text, each array whose key is one of `keys`, which ends with NULL. jansson cannot skip a value, and
 * saved Runs have no summary: a diff of 200 Runs of 250 kB takes 3.3 s of CPU time without this, and about 1 s with it.
 * Text that is not JSON is left for the parser to refuse. */
void json_empty_arrays(GString *text, const char *const *keys);
