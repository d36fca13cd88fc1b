/* From frames' code objects and instructions to lines. A code object is decoded once, and checked at each use, because
 * its address can pass to another. */
#pragma once

#include "runtimes/cpython/frames.h"

typedef struct CodeCache CodeCache;

CodeCache *code_cache_create(const PythonProcess *python);
void code_cache_destroy(CodeCache *cache);

/* Sets each frame's `source` and `running`. Fails if one has no code object, or is not at one of its instructions. */
bool code_cache_resolve(CodeCache *cache, PythonStack *stack);
