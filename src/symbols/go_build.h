/* What the Go linker records about a binary, and where it puts the runtime's tables. All of it survives stripping. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

enum { GO_TABLE_1_18 = 0xf0, GO_TABLE_1_20 = 0xf1 }; /* the first byte of a pclntab, which gives its format */
enum { GO_TABLE_HEADER_BYTES = 72, GO_FUNCDATA_CANDIDATES = 10 };

typedef struct {
    const char *version;     /* interned: "go1.22.3"; NULL before 1.18 */
    const char *main_module; /* interned: its path; NULL outside a module */
    uint64_t table, text;    /* the addresses of the pclntab and of its first function; 0 if it cannot be read */
    Range bss;
    uint64_t funcdata[GO_FUNCDATA_CANDIDATES]; /* one is the base of the functions' data; which, varies by version */
} GoBuild;

/* Fails, quickly, for a file that holds no Go code. */
bool go_build_read(const ElfFile *file, GoBuild *build);
