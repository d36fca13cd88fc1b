/* The functions in a file of source, in any language. Like loops, they are found by indentation. */
#pragma once

#include "base/base.h"

/* Lines as in symbols/source_loops.h. `header` is 0 where there is none, and `end` is the last of its lines. */
typedef struct {
    int header, end;
} SourceFunction;

/* The innermost that holds the line. */
SourceFunction function_around(char *const *lines, int line);

SourceFunction function_named(char *const *lines, const char *name);

/* Its code, from the header on. The caller frees it. */
char *function_text(char *const *lines, SourceFunction function);
