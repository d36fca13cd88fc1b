/* From an offset in a function's bytecode to its line, in each of CPython's three encodings. */
#pragma once

#include "runtimes/cpython/layout.h"

typedef struct {
    uint32_t end; /* in bytes of bytecode; it starts where the one before it ends */
    int line;
    uint64_t address; /* for the caller's use; 0 at first */
} LineRange;

/* An array of LineRange, never empty. Bytecode that has no line of its own counts for the line before it. */
GArray *line_table_decode(LineFormat format, const uint8_t *bytes, size_t size, int first_line);

/* NULL past the end of the bytecode. */
LineRange *line_table_find(const GArray *table, uint64_t offset);
