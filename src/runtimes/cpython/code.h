/* From frames' code objects and instructions to lines. A code object is decoded once, and checked at each use, because
 * its address can pass to another. */
#pragma once

#include "runtimes/cpython/frames.h"

typedef struct CodeCache CodeCache;

CodeCache *code_cache_create(const PythonProcess *python);
void code_cache_destroy(CodeCache *cache);

/* Sets each frame's `source` and `running`. Fails if one has no code object, or is not at one of its instructions. */
bool code_cache_resolve(CodeCache *cache, PythonStack *stack);

/* Moves a resolved frame to the instruction before the one at which a register points. Fails, and leaves it as it was,
 * if none points into its bytecode, or they differ. */
bool code_cache_locate(CodeCache *cache, const Registers *registers, PythonFrame *frame);

/* Some builds keep the instruction in memory, and leave an old one in a register. Registers and late reads sample the
 * same lines, so a line that registers name over twice as often as reads find it is not believed. `running` is the
 * frame as the late read found it, or NULL if the thread has stopped or left it since. */
bool code_cache_believes(CodeCache *cache, const PythonFrame *located, const PythonFrame *running);
