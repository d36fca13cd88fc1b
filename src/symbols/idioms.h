/* The few instruction sequences that linkers and compilers always write the same way. They go by the file's
 * architecture, not the host's. */
#pragma once

#include "symbols/elf_file.h"

/* The size of each stub in the table that starts at an address. */
uint64_t stub_bytes(const ElfFile *file, uint64_t table);

/* The address of the pointer through which a stub jumps, or 0. */
uint64_t stub_slot(const ElfFile *file, uint64_t stub);

/* Whether a call ends at an address. `target` is 0 for an indirect one. */
bool follows_call(const ElfFile *file, uint64_t address, uint64_t *target);

/* How far a function that sets up a frame pointer moves the stack pointer below its return address; 0 if unknown. */
uint64_t prologue_frame_bytes(const ElfFile *file, uint64_t function);

/* The address of the first global that a stretch of code loads a pointer from; 0 if unknown. */
uint64_t first_pointer_loaded(const ElfFile *file, uint64_t start, uint64_t size);
