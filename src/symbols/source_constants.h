/* Work whose result cannot change, as far as one file's text shows: its inputs are set up once, and what it calls
 * changes nothing. Lines are as in symbols/source_loops.h. */
#pragma once

#include "base/base.h"

/* The line's call of the user's function `callee`, or with no callee the value that the line assigns; NULL unless that
 * is such work. The caller frees it. */
char *constant_work(char *const *lines, int line, const char *callee);
