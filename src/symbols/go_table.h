/* Go's pclntab: the names, lines, inlining and frame sizes that its runtime keeps for its own tracebacks. */
#pragma once

#include "symbols/go_build.h"
#include "symbols/symbols.h"

typedef struct GoTable GoTable;

typedef struct {
    Range range;
    const char *name;        /* interned, with [...] for type arguments */
    const char *linker_name; /* interned */
    bool is_outermost;       /* a stack begins with it */
    bool switches_stack;     /* it sets the stack pointer, so its frame's size does not lead to its caller */
} GoFunction;

/* NULL unless the file has one that can be read. The file must outlive it, and be intact at each call. */
GoTable *go_table_open(const ElfFile *file);
void go_table_close(GoTable *table);

/* The module's own, opened on first need. */
GoTable *module_go_table(Module *module);

/* NULL outside Go code. It lives as long as the table. */
const GoFunction *go_table_function(GoTable *table, uint64_t address);

/* How far the stack pointer has moved down since the function was entered; UNKNOWN outside Go code. */
int64_t go_table_frame_bytes(GoTable *table, uint64_t address);

/* Appends a SourceFrame for each function at an address, innermost first; none outside Go code. */
void go_table_frames(GoTable *table, uint64_t address, GArray *frames);

/* Whether the function at an address is the standard library's. */
bool go_table_is_standard(GoTable *table, uint64_t address);
