/* The functions of a recorded kernel, from the running kernel's list if it is the same one, or from perf's copy. */
#pragma once

#include "symbols/symbols.h"

typedef struct KernelSymbols KernelSymbols;

typedef struct {
    const char *build_id; /* in hex, or NULL; this and the next are interned */
    const char *symbol;
    uint64_t address;    /* of that symbol, or 0 */
    bool may_be_running; /* by the machine's name and the kernel's release */
} RecordedKernel;

KernelSymbols *kernel_symbols_create(void);
void kernel_symbols_destroy(KernelSymbols *symbols);

void kernel_symbols_expect(KernelSymbols *symbols, RecordedKernel kernel);

/* `part` is [kernel.SOMETHING], or a loaded module's [name]. The list is read on first need. */
bool kernel_symbols_find(KernelSymbols *symbols, const char *part, uint64_t address, Symbol *function);

/* As module_problem. */
const char *kernel_symbols_problem(KernelSymbols *symbols);

/* The running kernel's, in hex, or NULL. The caller frees it. */
char *kernel_build_id(void);
