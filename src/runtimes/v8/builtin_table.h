/* The names of the builtins in a stripped library, from the tables that V8 keeps for itself. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

typedef struct {
    Range range;
    const char *name; /* interned, and as a symbol table would have it */
} V8Builtin;

/* An array of V8Builtin for ranges_find. It is empty unless the file exports the functions that lead to the tables, as
 * on x86-64 up to Node 22. */
GArray *v8_builtin_table_read(const ElfFile *file);
