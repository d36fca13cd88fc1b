/* What an ELF file holds compressed in a way that libelf cannot undo. Each function gives NULL when there is none, or
 * it is damaged. */
#pragma once

#include "symbols/elf_file.h"

/* MiniDebugInfo: the symbol table that Fedora, RHEL and Android keep in .gnu_debugdata when they strip a file. */
ElfFile *compressed_symbols_open(const ElfFile *file);

/* A copy of the file with its zstd sections expanded, which libelf can do only from 0.189 and if built for it. */
ElfFile *compressed_sections_expand(const ElfFile *file);
