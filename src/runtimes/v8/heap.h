/* Objects in V8's heap. A tagged value is the address of an object plus one, or a Smi: an integer in the upper half. */
#pragma once

#include "runtimes/runtime.h"
#include "runtimes/v8/layout.h"

enum { V8_HEADER_WORDS = 9, V8_NO_TYPE = -1, V8_ARRAY_LENGTH = 8, V8_ARRAY_DATA = 16, V8_STRING_LENGTH = 12 };

typedef struct {
    const V8Layout *layout;
    const RemoteMemory *memory;
    GHashTable *types; /* by map */
} V8Heap;

/* The start of an object, as it was at one time. */
typedef struct {
    uint64_t tagged;
    int type;
    uint64_t words[V8_HEADER_WORDS]; /* 0 where its mapping ends */
} V8Object;

static inline bool v8_is_object(uint64_t tagged) {
    return tagged % V8_WORD == 1 && tagged >> 48 == 0;
}

static inline bool v8_is_smi(uint64_t tagged) {
    return (uint32_t)tagged == 0;
}

static inline int32_t v8_smi(uint64_t tagged) {
    return (int32_t)(tagged >> 32);
}

static inline uint64_t v8_field(const V8Object *object, int offset) {
    return object->words[offset / V8_WORD];
}

static inline uint32_t v8_field32(const V8Object *object, int offset) {
    return v8_field(object, offset) >> offset % V8_WORD * 8;
}

V8Heap v8_heap_init(const V8Layout *layout, const RemoteMemory *memory);
void v8_heap_deinit(V8Heap *heap);

/* The instance type of the objects with this map; V8_NO_TYPE if it is no map. */
int v8_map_type(V8Heap *heap, uint64_t map);

/* Its type is V8_NO_TYPE if it is a Smi, cannot be read, or has been moved by the collector. */
V8Object v8_object(V8Heap *heap, uint64_t tagged);

/* One field of an object whose type is not checked; 0 if it cannot be read. */
uint64_t v8_read_field(const V8Heap *heap, uint64_t tagged, int64_t offset);

/* An element of any kind of FixedArray; 0 if there is none. */
uint64_t v8_element(const V8Heap *heap, const V8Object *array, int index);

/* The contents of an array of bytes that start at `offset`; NULL if it is none, or is implausibly long. */
GBytes *v8_bytes(const V8Heap *heap, const V8Object *array, int offset);

bool v8_is_string(const V8Object *object);

/* Visits a string's characters in order, a run at a time. Each has one byte (Latin-1) or two (UTF-16). */
typedef void (*V8TextVisitor)(void *context, const void *characters, size_t count, bool two_bytes);
bool v8_visit_string(V8Heap *heap, const V8Object *string, V8TextVisitor visit, void *context);

/* As interned UTF-8; NULL if it is no string, is empty, or is too long for a name or a path. */
const char *v8_name(V8Heap *heap, uint64_t tagged);
