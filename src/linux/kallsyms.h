/* The kernel's list of its symbols. */
#pragma once

#include "base/base.h"

typedef struct {
    uint64_t address;   /* 0 for a user who may not see it */
    bool is_function;   /* not data, nor the padding or marks that lie between functions */
    const char *name;   /* this and the next last only for the call */
    const char *module; /* in brackets; NULL for the kernel itself */
} Kallsym;

/* Visits those of a file, or with NULL of the running kernel, until the visitor returns false. The kernel's own come
 * in order of address. Reading them all takes some tens of milliseconds. */
void kallsyms_each(const char *path, bool (*visit)(const Kallsym *symbol, void *context), void *context);
