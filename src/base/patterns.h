/* Regular expressions for text that may hold any bytes. Each is compiled once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* ^ and $ match at each line. It is kept for good, and is NULL if the pattern is malformed. */
GRegex *pattern_compiled(const char *pattern);

/* Whether the pattern is found in the text, which may be NULL. */
bool text_matches(const char *text, const char *pattern);

/* Source code with each of its strings made "". The caller frees it. */
char *without_strings(const char *text);
