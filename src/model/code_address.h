#pragma once

#include "base/base.h"

typedef struct Module Module; /* see symbols/symbols.h */

/* An address that means the same in every process: the ELF virtual address, or for generated code the address itself.
 */
typedef struct {
    Module *module; /* NULL when nothing is mapped there */
    uint64_t offset;
} CodeAddress;

guint code_hash(const void *code);
gboolean code_equal(const void *a, const void *b);
