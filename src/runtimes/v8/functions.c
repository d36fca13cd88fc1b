#include "runtimes/v8/functions.h"

#include "runtimes/v8/names.h"
#include "runtimes/v8/positions.h"
#include "symbols/ownership.h"
#include "symbols/ranges.h"

#include <string.h>

enum { SHARED_DATA = 8, DEBUG_INFO_SCRIPT = 24, INTERPRETER_DATA_BYTECODE = 8 };
enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SCRIPT_LINE_OFFSET = 24, SCRIPT_ID = 64 };
enum { SCOPE_FIELDS = 8, SCOPE_LOCAL_COUNT = 24, MOST_INLINE_LOCALS = 74, SCOPE_NAME_SLOTS = 4 };

struct V8Script {
    const char *file; /* interned; NULL for the code of an eval */
    bool users_own;
    int first_line;
    GArray *lines; /* Range, in characters; empty if the source could not be read */
};

static void script_destroy(void *item) {
    V8Script *script = item;
    g_array_unref(script->lines);
    g_free(script);
}

/* Another object at the same address would differ in one of the fields. */
typedef struct {
    uint64_t fields[3];
    V8Function function;
} Remembered;

V8FunctionCache v8_function_cache_init(void) {
    return (V8FunctionCache){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, script_destroy),
                             g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void v8_function_cache_deinit(V8FunctionCache *cache) {
    g_hash_table_unref(cache->by_address);
    g_hash_table_unref(cache->scripts);
}

static bool recall(const V8FunctionCache *cache, const V8Object *object, Remembered *wanted) {
    const Remembered *known = g_hash_table_lookup(cache->by_address, GSIZE_TO_POINTER(object->tagged));
    if (!known || memcmp(known->fields, wanted->fields, sizeof known->fields) != 0) return false;
    *wanted = *known;
    return true;
}

static void remember(V8FunctionCache *cache, const V8Object *object, const Remembered *read) {
    g_hash_table_insert(cache->by_address, GSIZE_TO_POINTER(object->tagged), g_memdup2(read, sizeof *read));
    cache->entries += V8_ENTRIES_PER_OBJECT;
}

/* The last line's end counts the characters so far. */
static void extend_line(GArray *lines, size_t count, bool is_ended) {
    const uint64_t end = g_array_index(lines, Range, lines->len - 1).end += count;
    if (is_ended) g_array_append_vals(lines, &(Range){end, end}, 1);
}

static size_t find_newline(const void *characters, size_t from, size_t count, bool two_bytes) {
    const uint8_t *bytes = characters;
    if (!two_bytes) return ((const uint8_t *)memchr(bytes + from, '\n', count - from) ?: bytes + count) - bytes;
    while (from < count && ((const uint16_t *)characters)[from] != '\n') from++;
    return from;
}

static void add_lines(void *lines, const void *characters, size_t count, bool two_bytes) {
    for (size_t from = 0, newline; from < count; from = newline + 1) {
        newline = find_newline(characters, from, count, two_bytes);
        extend_line(lines, MIN(newline + 1, count) - from, newline < count);
    }
}

/* An ES module is named by its URL, which may have a query. */
static const char *path_of(const char *name) {
    if (!name || !g_str_has_prefix(name, "file://")) return name;
    g_autofree char *path = NULL;
    g_uri_split(name, G_URI_FLAGS_NONE, NULL, NULL, NULL, NULL, &path, NULL, NULL, NULL);
    return path ? g_intern_string(path) : name;
}

static V8Script *script_create(V8Heap *heap, const V8Object *object, const char *name, const V8Object *source) {
    const char *file = path_of(name);
    const int first_line = CLAMP(v8_smi(v8_field(object, SCRIPT_LINE_OFFSET)), -(1 << 28), 1 << 28) + 1;
    V8Script script = {file, file && source_is_users_own(file), first_line, g_array_new(false, true, sizeof(Range))};
    g_array_set_size(script.lines, 1);
    if (v8_visit_string(heap, source, add_lines, script.lines))
        extend_line(script.lines, 1, false); /* the implicit return may lie just past the end */
    else
        g_array_set_size(script.lines, 0);
    return g_memdup2(&script, sizeof script);
}

/* Scripts move, and each isolate numbers its own. */
static const V8Script *script_read(V8Heap *heap, V8FunctionCache *cache, const V8Object *object) {
    const V8Object source = v8_object(heap, v8_field(object, SCRIPT_SOURCE));
    if (source.type == V8_NO_TYPE || v8_object(heap, v8_field(object, SCRIPT_NAME)).type == V8_NO_TYPE) return NULL;
    const char *name = v8_name(heap, v8_field(object, SCRIPT_NAME));
    g_autofree char *key = g_strdup_printf("%d %u %s", v8_smi(v8_field(object, SCRIPT_ID)),
                                           v8_field32(&source, V8_STRING_LENGTH), name ?: "");
    V8Script *script = g_hash_table_lookup(cache->scripts, key);
    if (script) return script;
    g_hash_table_insert(cache->scripts, g_steal_pointer(&key), script = script_create(heap, object, name, &source));
    cache->entries += script->lines->len;
    return script;
}

static const V8Script *script_at(V8Heap *heap, V8FunctionCache *cache, const V8Object *object) {
    if (object->type != heap->layout->types.script) return NULL;
    Remembered script = {{v8_field(object, SCRIPT_SOURCE), v8_field(object, SCRIPT_NAME), v8_field(object, SCRIPT_ID)}};
    if (!recall(cache, object, &script) && (script.function.script = script_read(heap, cache, object)))
        remember(cache, object, &script);
    return script.function.script;
}

static V8Object script_of(V8Heap *heap, const V8Object *shared) {
    const V8Object object = v8_object(heap, v8_field(shared, heap->layout->shared_script));
    return object.type == heap->layout->types.debug_info ? v8_object(heap, v8_field(&object, DEBUG_INFO_SCRIPT))
                                                         : object;
}

V8Object v8_bytecode_of(V8Heap *heap, const V8Object *shared) {
    const V8Layout *layout = heap->layout;
    V8Object data = v8_object(heap, v8_field(shared, SHARED_DATA));
    if (data.type == layout->types.code) data = v8_object(heap, v8_field(&data, layout->code_deoptimization));
    if (data.type != layout->types.bytecode) data = v8_object(heap, v8_field(&data, INTERPRETER_DATA_BYTECODE));
    return data.type == layout->types.bytecode ? data : (V8Object){.type = V8_NO_TYPE};
}

GArray *v8_bytecode_positions(V8Heap *heap, const V8Object *bytecode) {
    const V8Object array = v8_object(heap, v8_field(bytecode, heap->layout->bytecode_positions));
    g_autoptr(GBytes) table = v8_bytes(heap, &array, V8_ARRAY_DATA);
    return v8_positions_decode(heap->layout, table);
}

/* After the names and details of a scope's locals come an optional Smi, the function's name, a Smi, and the name that
 * the parser inferred from an assignment. Many locals' names are in one hash table. */
static const char *name_in_scope(V8Heap *heap, const V8Object *scope) {
    const int64_t locals = v8_smi(v8_field(scope, SCOPE_LOCAL_COUNT));
    const int64_t first = heap->layout->scope_locals_index + (locals > MOST_INLINE_LOCALS ? 1 : locals) + locals;
    const char *name = NULL;
    for (int64_t slot = first; locals >= 0 && !name && slot < first + SCOPE_NAME_SLOTS; slot++)
        name = v8_name(heap, v8_read_field(heap, scope->tagged, SCOPE_FIELDS + slot * V8_WORD));
    return name;
}

/* Its first line tells one from another. */
static const char *anonymous_name(V8Heap *heap, const V8Object *shared, const V8Function *function) {
    const V8Object bytecode = v8_bytecode_of(heap, shared);
    g_autoptr(GArray) entries = v8_bytecode_positions(heap, &bytecode);
    const V8PositionEntry *entry = v8_position_at(entries, -1);
    const int line = entry ? v8_function_frame(function, entry->source.position).line : 0;
    if (!line) return "(anonymous)";
    if (entry->source.position == 0) return function->script->file ? "(top level)" : "(eval)";
    g_autofree char *name = g_strdup_printf("(anonymous:%d)", line);
    return g_intern_string(name);
}

static bool function_read(V8Heap *heap, V8FunctionCache *cache, const V8Object *shared, V8Function *function) {
    const V8Object script = script_of(heap, shared);
    const V8Object scope = v8_object(heap, v8_field(shared, heap->layout->shared_name));
    if (scope.type == V8_NO_TYPE || !(function->script = script_at(heap, cache, &script))) return false;
    const bool is_compiled = scope.type == heap->layout->types.scope_info;
    function->name = is_compiled ? name_in_scope(heap, &scope) : v8_name(heap, scope.tagged);
    function->name =
        v8_qualified_name(function->name ?: anonymous_name(heap, shared, function), function->script->file);
    return true;
}

bool v8_function_read(V8Heap *heap, V8FunctionCache *cache, const V8Object *shared, V8Function *function) {
    const V8Layout *layout = heap->layout;
    if (shared->type != layout->types.shared) return false;
    Remembered read = {
        {shared->words[0], v8_field(shared, layout->shared_name), v8_field(shared, layout->shared_script)}};
    if (!recall(cache, shared, &read)) {
        if (!function_read(heap, cache, shared, &read.function)) return false;
        remember(cache, shared, &read);
    }
    *function = read.function;
    return true;
}

SourceFrame v8_function_frame(const V8Function *function, int32_t position) {
    const V8Script *script = function->script;
    const Range *line = position < 0 ? NULL : ranges_find(script->lines, position);
    const int number = line ? script->first_line + (int)(line - (const Range *)script->lines->data) : 0;
    return (SourceFrame){function->name, script->file, MAX(number, 0), script->users_own};
}
