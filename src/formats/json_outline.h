#pragma once

#include <glib.h>

/* Empties, in JSON text, each array whose key is one of `keys`, which ends with NULL. Passing over text is many times
 * faster than parsing it. Text that is not JSON is left for the parser to refuse. */
void json_empty_arrays(GString *text, const char *const *keys);
