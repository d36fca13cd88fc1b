/* For suggesting what a misspelt name may have meant. */
#pragma once

/* The edits that turn one name into the other, whatever the case; swapping neighbours is one. Only the first hundred
 * characters count. */
int edits_between(const char *a, const char *b);
