#include "runtimes/v8/heap.h"

enum { MAP_INSTANCE_TYPE = 12, MOST_MAPS = 4096, MOST_ARRAY_BYTES = 4 * MIB };

/* A string's instance type says how it is held. */
enum { FIRST_NONSTRING_TYPE = 128, REPRESENTATION_MASK = 7, ONE_BYTE_BIT = 8, UNCACHED_BIT = 16 };
enum { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };
enum { STRING_FIRST = 16, STRING_SECOND = 24 };
enum { MOST_NAME_LENGTH = 4096, MOST_STRING_LENGTH = 64 * MIB, MOST_PIECES = 1024, RUN_BYTES = 32 * KIB };

V8Heap v8_heap_init(const V8Layout *layout, const RemoteMemory *memory) {
    return (V8Heap){layout, memory, g_hash_table_new(NULL, NULL)};
}

void v8_heap_deinit(V8Heap *heap) {
    g_hash_table_unref(heap->types);
}

uint64_t v8_read_field(const V8Heap *heap, uint64_t tagged, int64_t offset) {
    uint64_t word;
    return v8_is_object(tagged) && remote_read(heap->memory, tagged - 1 + offset, &word, sizeof word) ? word : 0;
}

static int instance_type(const V8Heap *heap, uint64_t map) {
    return (uint16_t)v8_read_field(heap, map, MAP_INSTANCE_TYPE);
}

/* The maps of V8's own objects are in read-only space, and never move. */
int v8_map_type(V8Heap *heap, uint64_t map) {
    void *known;
    if (!v8_is_object(map)) return V8_NO_TYPE;
    if (g_hash_table_lookup_extended(heap->types, GSIZE_TO_POINTER(map), NULL, &known)) return GPOINTER_TO_INT(known);
    const uint64_t meta_map = v8_read_field(heap, map, 0);
    if (instance_type(heap, meta_map) != heap->layout->types.map) return V8_NO_TYPE;
    if (g_hash_table_size(heap->types) == MOST_MAPS) g_hash_table_remove_all(heap->types);
    const int type = instance_type(heap, map);
    g_hash_table_insert(heap->types, GSIZE_TO_POINTER(map), GINT_TO_POINTER(type));
    return type;
}

V8Object v8_object(V8Heap *heap, uint64_t tagged) {
    V8Object object = {tagged};
    if (v8_is_object(tagged)) heap->memory->read(heap->memory->context, tagged - 1, object.words, sizeof object.words);
    object.type = v8_map_type(heap, object.words[0]);
    return object;
}

static int32_t array_length(const V8Object *array) {
    const uint64_t length = v8_field(array, V8_ARRAY_LENGTH);
    return array->type >= FIRST_NONSTRING_TYPE && v8_is_smi(length) ? v8_smi(length) : -1;
}

uint64_t v8_element(const V8Heap *heap, const V8Object *array, int index) {
    if (index < 0 || index >= array_length(array)) return 0;
    return v8_read_field(heap, array->tagged, V8_ARRAY_DATA + (int64_t)index * V8_WORD);
}

GBytes *v8_bytes(const V8Heap *heap, const V8Object *array, int offset) {
    const int32_t length = array_length(array);
    if (length < 0 || length > MOST_ARRAY_BYTES) return NULL;
    g_autofree void *bytes = g_malloc(length + 1);
    if (!remote_read(heap->memory, array->tagged - 1 + offset, bytes, length)) return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}

bool v8_is_string(const V8Object *object) {
    return object->type >= 0 && object->type < FIRST_NONSTRING_TYPE;
}

typedef struct {
    V8Heap *heap;
    V8TextVisitor visit;
    void *context;
    int pieces;
} StringWalk;

static bool visit_flat(const StringWalk *walk, const V8Object *string, uint64_t address, size_t from, size_t to) {
    const size_t width = string->type & ONE_BYTE_BIT ? 1 : 2;
    g_autofree void *run = g_malloc(MIN((to - from) * width, RUN_BYTES));
    for (size_t count; from < to; from += count) {
        count = MIN(to - from, RUN_BYTES / width);
        if (!remote_read(walk->heap->memory, address + from * width, run, count * width)) return false;
        walk->visit(walk->context, run, count, width == 2);
    }
    return true;
}

static bool visit_part(StringWalk *walk, const V8Object *string, size_t from, size_t to) {
    if (from >= to) return true;
    if (!v8_is_string(string) || to > v8_field32(string, V8_STRING_LENGTH) || ++walk->pieces > MOST_PIECES)
        return false;
    const int representation = string->type & REPRESENTATION_MASK;
    const uint64_t second = v8_field(string, STRING_SECOND);
    if (representation == SEQUENTIAL) return visit_flat(walk, string, string->tagged - 1 + STRING_FIRST, from, to);
    if (representation == EXTERNAL) return !(string->type & UNCACHED_BIT) && visit_flat(walk, string, second, from, to);
    const V8Object first = v8_object(walk->heap, v8_field(string, STRING_FIRST));
    if (representation == THIN) return visit_part(walk, &first, from, to);
    if (representation == SLICED) return visit_part(walk, &first, from + (second >> 32), to + (second >> 32));
    if (representation != CONS) return false;
    const size_t split = v8_field32(&first, V8_STRING_LENGTH);
    const V8Object rest = v8_object(walk->heap, second);
    return visit_part(walk, &first, from, MIN(to, split)) &&
           visit_part(walk, &rest, MAX(from, split) - split, MAX(to, split) - split);
}

bool v8_visit_string(V8Heap *heap, const V8Object *string, V8TextVisitor visit, void *context) {
    const uint32_t length = v8_field32(string, V8_STRING_LENGTH);
    return v8_is_string(string) && length <= MOST_STRING_LENGTH &&
           visit_part(&(StringWalk){heap, visit, context}, string, 0, length);
}

static void append_units(void *units, const void *characters, size_t count, bool two_bytes) {
    for (size_t i = 0; i < count; i++) {
        const gunichar2 unit = two_bytes ? ((const uint16_t *)characters)[i] : ((const uint8_t *)characters)[i];
        g_array_append_val(units, unit);
    }
}

const char *v8_name(V8Heap *heap, uint64_t tagged) {
    const V8Object string = v8_object(heap, tagged);
    g_autoptr(GArray) units = g_array_new(true, false, sizeof(gunichar2));
    if (v8_field32(&string, V8_STRING_LENGTH) > MOST_NAME_LENGTH ||
        !v8_visit_string(heap, &string, append_units, units))
        return NULL;
    g_autofree char *name = g_utf16_to_utf8((const gunichar2 *)units->data, -1, NULL, NULL, NULL);
    return name && *name ? g_intern_string(name) : NULL;
}
