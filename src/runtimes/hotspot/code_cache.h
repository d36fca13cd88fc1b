/* The code that the VM has generated: from an address to its blob, and in a compiled method to its Java frames. */
#pragma once

#include "runtimes/hotspot/vm.h"

typedef enum {
    BLOB_COMPILED,    /* an nmethod, by C1 or C2 */
    BLOB_NATIVE_CALL, /* the nmethod that calls a native method */
    BLOB_INTERPRETER,
    BLOB_ADAPTER, /* moves arguments or picks the method, and jumps to it */
    BLOB_UPCALL,  /* from native code, by the foreign function interface */
    BLOB_STUB,
} BlobKind;

typedef struct {
    uint64_t start, end;
    uint64_t code, entry; /* the second is past the check of the receiver's class */
    uint32_t frame_bytes; /* with the return address; 0 if it has no frame, or none of a fixed size */
    BlobKind kind;
    const char *name; /* interned */

    /* Of an nmethod. */
    uint64_t method, deopt_handlers[2];
    int32_t original_pc_offset; /* from the stack pointer, in a frame that returns to one of those */
    uint64_t pcs, pcs_end, scopes, metadata, null_checks_at, null_checks_end;

    uint64_t name_address;
    uint32_t compile_id;
    double checked_s;
    GArray *scope_points, *null_checks; /* these three are filled on need */
    GHashTable *sites;
} Blob;

/* NULL until the VM has generated its interpreter. */
CodeCache *code_cache_open(const Vm *vm);
void code_cache_close(CodeCache *cache);

/* Frees the blobs that have been replaced. The others' addresses hold until then. */
void code_cache_tidy(CodeCache *cache);

bool code_cache_holds(const CodeCache *cache, uint64_t address);

/* Where a Java method returns to when the VM has called it. */
uint64_t code_cache_entry_return(const CodeCache *cache);

/* NULL if none is there. What is known of it was read at most `age_s` ago. */
Blob *blob_at(Vm *vm, uint64_t address, double age_s);

/* The start of the interpreter's code for entering a method, if the address is in such code; or 0. */
uint64_t interpreter_entry_at(Vm *vm, uint64_t address);

/* What a stub is called. The caller frees it. */
char *stub_name_at(const Vm *vm, const Blob *blob, uint64_t address);
