/* One virtual machine, and what has been read of it. */
#pragma once

#include "runtimes/hotspot/layout.h"

#include <string.h>

enum { WORD_BYTES = 8 };

/* How long what was read of a method or of its code is taken to hold: reading it again for each frame would cost more
 * than the rest of the walk. Their memory is reused only after a collection has unloaded them, and the first sign of
 * that ends all trust. The longer time is for what gives such a sign, or is never unloaded. */
#define BRIEF_TRUST_S 0.05
#define LONG_TRUST_S 1.0

/* A system call costs more than copying this much, and the VM keeps related things together. */
typedef struct {
    uint64_t start, walk;
    size_t size;
    uint8_t bytes[1024];
} MemoryBlock;

typedef struct CodeCache CodeCache;
typedef struct JavaSources JavaSources;

typedef struct {
    const HotspotBinary *binary;
    const RuntimeProcess *process;
    HotspotLayout layout;
    bool has_layout;
    double now_s, tried_s; /* when this walk began, and when the layout was last sought */
    CodeCache *code;       /* NULL until the VM has started */
    GHashTable *methods;   /* JavaMethod, by address */
    GHashTable *roles;     /* of the VM's own functions, by address */
    GHashTable *threads;   /* the address of each JavaThread, by tid */
    double listed_s;       /* when those were read */
    JavaSources *sources;
    double changed_s; /* when memory was last found to have been reused */
    uint64_t walks;
    MemoryBlock *blocks; /* those that this walk has read */
} Vm;

enum { MEMORY_BLOCKS = 31 };

/* It returns how many bytes it read. */
size_t vm_read_some(const Vm *vm, uint64_t address, void *bytes, size_t count);

static inline bool vm_read(const Vm *vm, uint64_t address, void *bytes, size_t count) {
    return vm_read_some(vm, address, bytes, count) == count;
}

static inline bool vm_trusts(const Vm *vm, double checked_s, double age_s) {
    return vm->now_s - checked_s <= age_s && checked_s >= vm->changed_s;
}

/* An unsigned integer of up to eight bytes, or 0 if it cannot be read. */
static inline uint64_t vm_integer(const Vm *vm, uint64_t address, size_t bytes) {
    uint64_t value = 0;
    return vm_read(vm, address, &value, bytes) ? value : 0;
}

static inline uint64_t vm_word(const Vm *vm, uint64_t address) {
    return vm_integer(vm, address, WORD_BYTES);
}

/* A process's last samples are walked after it has gone, and what was read before is then the best there is. */
static inline bool vm_has_ended(const Vm *vm) {
    return !vm_word(vm, vm->binary->structs + vm->process->bias);
}

/* A copy of the start of one of the VM's objects. */
typedef struct {
    uint8_t bytes[384];
    size_t size;
} VmObject;

static inline bool vm_object(const Vm *vm, uint64_t address, VmObject *object) {
    return (object->size = vm_read_some(vm, address, object->bytes, sizeof object->bytes)) > 0;
}

/* 0 for a field that this version lacks. */
static inline uint64_t object_field(const VmObject *object, int64_t offset, size_t bytes) {
    uint64_t value = 0;
    if (offset >= 0 && offset + bytes <= object->size) memcpy(&value, object->bytes + offset, bytes);
    return value;
}

/* Reads integers in the VM's compressed form, Pack200's UNSIGNED5. It gives 0 past the end. */
typedef struct {
    const uint8_t *at, *end;
    int excluded_bytes;
    bool failed;
} CompressedStream;

static inline uint32_t compressed_integer(CompressedStream *stream) {
    enum { MOST_BYTES = 5, LOWEST_CONTINUED = 192, BITS = 6 };
    uint32_t sum = 0;
    for (int i = 0; i < MOST_BYTES; i++) {
        if ((stream->failed |= stream->at >= stream->end || *stream->at < stream->excluded_bytes)) return 0;
        const uint32_t byte = *stream->at++;
        sum += (byte - stream->excluded_bytes) << BITS * i;
        if (byte < LOWEST_CONTINUED) break;
    }
    return sum;
}
