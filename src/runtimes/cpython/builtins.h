/* The names by which Python knows the C functions of the interpreter or of an extension: list.__contains__, sorted,
 * sqlite3.Connection.commit. They are in the file's tables of types and methods, which stripping leaves. */
#pragma once

#include "symbols/elf_file.h"

/* Interned names by the function's address. A function that several types share has NULL. */
GHashTable *python_builtins_read(const ElfFile *file);
