/* Lines and inlined functions from DWARF. Only the compilation units that are asked about are read. */
#pragma once

#include "symbols/elf_file.h"

typedef struct DebugInfo DebugInfo;

/* NULL when the file has none. The file must outlive it. */
DebugInfo *debug_info_open(const ElfFile *file);
void debug_info_close(DebugInfo *info);

/* Appends a SourceFrame, without `users_own`, for each function at an address, innermost first. `symbol` is the real
 * function's name from the symbol table, or NULL. */
void debug_info_frames(DebugInfo *info, uint64_t address, const char *symbol, GArray *frames);

bool debug_info_is_unoptimised(DebugInfo *info, uint64_t address);
