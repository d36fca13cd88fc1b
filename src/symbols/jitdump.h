/* The functions that a JIT compiler logs in jit-PID.dump, a file that it maps so that profilers learn of it. */
#pragma once

#include "symbols/symbols.h"

typedef struct Jitdump Jitdump;

bool path_is_jitdump(const char *path);

/* The path is as the process sees it. */
Jitdump *jitdump_create(const char *path, pid_t pid);
void jitdump_destroy(Jitdump *dump);

/* Visits each function that has been logged since the last call. Its name lasts only for the visit. Code that has been
 * moved has no name, and `from` is where it was. */
typedef void (*JitdumpVisitor)(void *context, Symbol function, uint64_t from);
void jitdump_read_additions(Jitdump *dump, JitdumpVisitor visit, void *context);
