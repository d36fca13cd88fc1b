/* From a SharedFunctionInfo, which all closures of a function have in common, to its name, file and lines. */
#pragma once

#include "runtimes/v8/heap.h"

typedef struct V8Script V8Script;

typedef struct {
    const char *name; /* interned */
    const V8Script *script;
} V8Function;

enum { V8_ENTRIES_PER_OBJECT = 16 }; /* what a cached object weighs, beside one entry of a table */

/* A V8Function lasts as long as this. */
typedef struct {
    GHashTable *scripts;    /* by id, length and name */
    GHashTable *by_address; /* what each Script and SharedFunctionInfo was when last read */
    size_t entries;
} V8FunctionCache;

V8FunctionCache v8_function_cache_init(void);
void v8_function_cache_deinit(V8FunctionCache *cache);

/* Its BytecodeArray. A builtin, WebAssembly or a function of the embedder's has none, and gets address 0. */
V8Object v8_bytecode_of(V8Heap *heap, const V8Object *shared);

/* An array of V8PositionEntry; empty for bytecode that was compiled without them, as Node's own is. */
GArray *v8_bytecode_positions(V8Heap *heap, const V8Object *bytecode);

bool v8_function_read(V8Heap *heap, V8FunctionCache *cache, const V8Object *shared, V8Function *function);

/* Its line is 0 where the position or the source is not known. */
SourceFrame v8_function_frame(const V8Function *function, int32_t position);
