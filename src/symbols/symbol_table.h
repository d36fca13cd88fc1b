/* The functions or the variables in an ELF file's symbol tables, one name for each address. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

typedef struct {
    Range range;
    const char *name;     /* the linker's, inside the mapped file */
    const char *readable; /* NULL until symbol_entry_name is called */
    bool is_local;
    bool is_sized; /* assembly often gives no size, and then it runs to the next symbol */
} SymbolEntry;

/* An array of SymbolEntry for ranges_find. The full table comes from `debug_file` if `file` lacks it. */
GArray *symbol_table_read(const ElfFile *file, const ElfFile *debug_file, bool functions);

/* The address of what the linker calls `name`, or 0. It searches the exported symbols, and then the rest. */
uint64_t symbol_table_address(const ElfFile *file, const char *name);

const char *symbol_entry_name(SymbolEntry *entry);
