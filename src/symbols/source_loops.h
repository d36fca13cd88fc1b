/* The loops around a line of source, in any language. They are found by indentation, so code that is laid out oddly has
 * none. */
#pragma once

#include "base/base.h"

/* `lines` ends with NULL, and lines are counted from 1. Each text is stripped of its comment. */

/* The first line of the innermost loop that holds this line, which may be that line; or 0. */
int enclosing_loop(char *const *lines, int line);

/* The same for the next loop out from one that starts at this line. */
int outer_loop(char *const *lines, int header);

/* -1 for a line with no code, or only a brace, which may stand anywhere. */
int line_indentation(const char *line);

/* A loop that only repeats its body, as a benchmark's does, uses none of the names that its header declares. `text` is
 * the header and the body. */
bool uses_its_item(const char *header, const char *text);

/* The caller frees each. A body is its first few lines, one after another. */
char *code_on_line(char *const *lines, int line);
char *loop_body(char *const *lines, int header);

/* The call of `function` on a line of this loop, if the loop is over items and yet the call's arguments are names that
 * it mentions nowhere else, so that each call is the same. Else NULL. The caller frees it. */
char *invariant_call(char *const *lines, int header, int line, const char *function);

/* Appends the statements that give a value to the names that this text uses, and to the names that those use. */
void add_definitions(char *const *lines, const char *text, GPtrArray *definitions);
