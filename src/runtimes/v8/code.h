/* A process's bytecode and generated code, found by address and kept for as long as the heap still holds the same. */
#pragma once

#include "runtimes/v8/functions.h"
#include "symbols/ranges.h"

typedef enum { V8_BYTECODE, V8_BASELINE, V8_OPTIMISED, V8_REGEXP, V8_STUB } V8CodeKind;

/* What a frame holds that leads to its function. A young closure is soon moved and overwritten. An unoptimised frame
 * also has a FeedbackVector, which is old, in one of two slots. */
typedef struct {
    uint64_t closure;
    uint64_t feedback[2];
} V8Owner;

enum { V8_WITNESSES = 3, V8_WITNESS_WORDS = 5 };

typedef struct {
    Range range; /* of its instructions; for bytecode, of the offsets that a frame may hold */
    V8CodeKind kind;
    uint64_t shared; /* its SharedFunctionInfo */
    V8Function function;
    GArray *positions, *inlinings; /* NULL for code that is not JavaScript */

    /* The starts of the objects that it was read from, and when and for which closure they were last the same. */
    struct {
        uint64_t tagged, words[V8_WITNESS_WORDS];
    } witnesses[V8_WITNESSES];
    int witness_count;
    double checked_s;
    uint64_t closure;
} V8Code;

typedef struct {
    V8Heap heap;
    Modules *modules;
    V8FunctionCache functions;
    GHashTable *bytecode;   /* V8Code by BytecodeArray */
    GTree *generated;       /* V8Code by range */
    GHashTable *headerless; /* addresses below which no code object was found of late */
    double now_s, swept_s;
    size_t entries; /* in all tables of positions read so far */
} V8CodeCache;

V8CodeCache v8_code_cache_init(const V8Layout *layout, const RuntimeProcess *process);
void v8_code_cache_deinit(V8CodeCache *cache);

/* Before each walk. It may forget any V8Code. */
void v8_code_cache_begin(V8CodeCache *cache, double now_s);

/* The SharedFunctionInfo of a closure. A closure that the collector has just moved still has it in its old place. */
uint64_t v8_shared_of(const V8CodeCache *cache, uint64_t closure);

/* Each gives NULL for what cannot be trusted. The result lasts until the next. */
V8Code *v8_bytecode_at(V8CodeCache *cache, uint64_t bytecode, const V8Owner *owner);
V8Code *v8_generated_at(V8CodeCache *cache, uint64_t address, const V8Owner *owner);

/* Whether it is this closure's own code. */
bool v8_code_runs(const V8CodeCache *cache, V8Code *code, uint64_t closure);

/* Adds the function at an address in the code's range, after those that are inlined there. */
void v8_code_add_frames(const V8CodeCache *cache, V8Code *code, uint64_t address, StackWalk *walk);
