/* The stubs through which code calls another module. They have no symbols. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

typedef struct {
    Range range;
    const char *symbol; /* the linker's name for its target, or NULL */
    uint64_t resolver;  /* without a name: the function that picks the target for this CPU */
} Stub;

bool plt_find(const ElfFile *file, uint64_t address, Stub *stub);
