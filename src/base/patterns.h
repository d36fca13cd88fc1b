/* Regular expressions for text that may hold any bytes. Each is compiled once. */
#pragma once

#include <stdbool.h>

/* Whether the pattern is found in the text, which may be NULL. ^ and $ match at each line. */
bool text_matches(const char *text, const char *pattern);

/* Source code with each of its strings made "". The caller frees it. */
char *without_strings(const char *text);
