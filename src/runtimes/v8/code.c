#include "runtimes/v8/code.h"

#include "runtimes/v8/names.h"
#include "runtimes/v8/positions.h"
#include "symbols/source_code.h"

#include <string.h>

/* Code that was on a stack must die, be collected and be compiled over before its address means something else. That
 * takes longer than the first time; within the second, the new code would also have to be of the same function. */
#define TRUSTED_S 0.02
#define TRUSTED_FOR_FUNCTION_S 1.0
#define HEADERLESS_S 1.0

enum { STREAM_CODE = 8, WRAPPER_SHARED = 8, FEEDBACK_SHARED = 24, KIND_MASK = 15, WEAK_BIT = 2, HEADER_ALIGNMENT = 16 };
enum { MOST_CODE_BYTES = 2 * MIB, MOST_INLININGS = 4096, MOST_ENTRIES = 4 * MIB };

/* One inlined call: what was called, and from where. */
typedef struct {
    V8Function function;
    V8PositionEntry call;
} Inlining;

static void code_destroy(void *item) {
    V8Code *code = item;
    if (code->positions) g_array_unref(code->positions);
    if (code->inlinings) g_array_unref(code->inlinings);
    g_free(code);
}

/* Ranges that overlap are equal. */
static int by_range(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    const Range *one = a, *other = b;
    return (one->start >= other->end) - (one->end <= other->start);
}

V8CodeCache v8_code_cache_init(const V8Layout *layout, const RuntimeProcess *process) {
    return (V8CodeCache){v8_heap_init(layout, &process->memory),
                         process->modules,
                         v8_function_cache_init(),
                         g_hash_table_new_full(NULL, NULL, NULL, code_destroy),
                         g_tree_new_full(by_range, NULL, NULL, code_destroy),
                         g_hash_table_new(NULL, NULL)};
}

void v8_code_cache_deinit(V8CodeCache *cache) {
    g_hash_table_unref(cache->headerless);
    g_tree_unref(cache->generated);
    g_hash_table_unref(cache->bytecode);
    v8_function_cache_deinit(&cache->functions);
    v8_heap_deinit(&cache->heap);
}

void v8_code_cache_begin(V8CodeCache *cache, double now_s) {
    cache->now_s = now_s;
    if (now_s - cache->swept_s > HEADERLESS_S) {
        g_hash_table_remove_all(cache->headerless);
        cache->swept_s = now_s;
    }
    if (cache->entries + cache->functions.entries < MOST_ENTRIES) return;
    g_tree_remove_all(cache->generated);
    g_hash_table_remove_all(cache->bytecode);
    v8_function_cache_deinit(&cache->functions);
    cache->functions = v8_function_cache_init();
    cache->entries = 0;
}

uint64_t v8_shared_of(const V8CodeCache *cache, uint64_t closure) {
    return v8_read_field(&cache->heap, closure, cache->heap.layout->function_shared);
}

static void add_witness(V8Code *code, const V8Object *object) {
    code->witnesses[code->witness_count].tagged = object->tagged;
    memcpy(code->witnesses[code->witness_count++].words, object->words, sizeof code->witnesses->words);
}

static bool is_unchanged(V8CodeCache *cache, V8Code *code) {
    for (int i = 0; i < code->witness_count; i++) {
        const V8Object object = v8_object(&cache->heap, code->witnesses[i].tagged);
        if (memcmp(object.words, code->witnesses[i].words, sizeof code->witnesses->words) != 0) return false;
    }
    code->checked_s = cache->now_s;
    return true;
}

static bool is_current(V8CodeCache *cache, V8Code *code, uint64_t closure) {
    const double age_s = cache->now_s - code->checked_s;
    return age_s < TRUSTED_S ||
           (age_s < TRUSTED_FOR_FUNCTION_S && code->shared && v8_code_runs(cache, code, closure)) ||
           is_unchanged(cache, code);
}

static bool read_function(V8CodeCache *cache, V8Code *code, const V8Object *shared) {
    code->shared = shared->tagged;
    add_witness(code, shared);
    return v8_function_read(&cache->heap, &cache->functions, shared, &code->function);
}

/* Bytecode does not say whose it is, so the frame must. */
static bool read_owner(V8CodeCache *cache, V8Code *code, const V8Object *bytecode, const V8Owner *owner) {
    V8Heap *heap = &cache->heap;
    if (bytecode->type != heap->layout->types.bytecode) return false;
    V8Object shared = v8_object(heap, v8_shared_of(cache, owner->closure));
    for (size_t i = 0; v8_bytecode_of(heap, &shared).tagged != bytecode->tagged; i++) {
        if (i == G_N_ELEMENTS(owner->feedback)) return false;
        shared = v8_object(heap, v8_read_field(heap, owner->feedback[i], FEEDBACK_SHARED));
    }
    code->closure = owner->closure;
    code->positions = v8_bytecode_positions(heap, bytecode);
    return read_function(cache, code, &shared);
}

/* If the collector moved any of it meanwhile, what was read may be torn. */
static V8Code *finish(V8CodeCache *cache, V8Code *code, bool was_read) {
    if (!was_read || !is_unchanged(cache, code)) return code_destroy(code), NULL;
    cache->entries += V8_ENTRIES_PER_OBJECT + (code->positions ? code->positions->len : 0);
    return code;
}

V8Code *v8_bytecode_at(V8CodeCache *cache, uint64_t bytecode, const V8Owner *owner) {
    V8Code *code = g_hash_table_lookup(cache->bytecode, GSIZE_TO_POINTER(bytecode));
    if (code && is_current(cache, code, owner->closure)) return code;
    g_hash_table_remove(cache->bytecode, GSIZE_TO_POINTER(bytecode));
    const V8Object object = v8_object(&cache->heap, bytecode);
    const uint64_t start = cache->heap.layout->bytecode_start - 1; /* a frame counts from the tagged address */
    code = g_new0(V8Code, 1);
    code->range = (Range){start, start + (uint32_t)v8_smi(v8_field(&object, V8_ARRAY_LENGTH))};
    add_witness(code, &object);
    code = finish(cache, code, read_owner(cache, code, &object, owner));
    if (code) g_hash_table_insert(cache->bytecode, GSIZE_TO_POINTER(bytecode), code);
    return code;
}

static GBytes *bytes_at(V8Heap *heap, uint64_t tagged) {
    const V8Object array = v8_object(heap, tagged);
    return v8_bytes(heap, &array, V8_ARRAY_DATA);
}

static bool read_baseline(V8CodeCache *cache, V8Code *code, const V8Object *object, const V8Owner *owner) {
    V8Heap *heap = &cache->heap;
    const V8Object bytecode = v8_object(heap, v8_field(object, heap->layout->code_deoptimization));
    if (!read_owner(cache, code, &bytecode, owner)) return false;
    g_autoptr(GBytes) instructions = v8_bytes(heap, &bytecode, heap->layout->bytecode_start);
    g_autoptr(GBytes) lengths = bytes_at(heap, v8_field(object, heap->layout->code_positions));
    v8_positions_to_baseline(heap->layout, code->positions, instructions, lengths);
    return true;
}

/* The literals begin with the inlined functions. A call that has no literal is of the outer function itself. */
static bool read_inlinings(V8CodeCache *cache, V8Code *code, const V8Object *data) {
    V8Heap *heap = &cache->heap;
    const V8Object literals = v8_object(heap, v8_element(heap, data, heap->layout->literals_index));
    g_autoptr(GBytes) table = bytes_at(heap, v8_element(heap, data, heap->layout->inlinings_index));
    const struct {
        uint64_t position;
        int32_t literal;
    } *calls = table ? g_bytes_get_data(table, NULL) : NULL;
    const size_t count = table ? g_bytes_get_size(table) / sizeof *calls : SIZE_MAX;
    if (count > MOST_INLININGS) return false;
    code->inlinings = g_array_new(false, false, sizeof(Inlining));
    for (size_t i = 0; i < count; i++) {
        Inlining inlining = {code->function, {.source = v8_position_unpack(calls[i].position)}};
        const V8Object shared = v8_object(heap, v8_element(heap, &literals, calls[i].literal) & ~(uint64_t)WEAK_BIT);
        if (inlining.call.source.inlining >= (int)i) return false;
        if (calls[i].literal >= 0 && !v8_function_read(heap, &cache->functions, &shared, &inlining.function))
            return false;
        g_array_append_val(code->inlinings, inlining);
    }
    return true;
}

static bool read_optimised(V8CodeCache *cache, V8Code *code, const V8Object *object) {
    V8Heap *heap = &cache->heap;
    const V8Object data = v8_object(heap, v8_field(object, heap->layout->code_deoptimization));
    V8Object shared = v8_object(heap, v8_element(heap, &data, heap->layout->shared_index));
    if (shared.type != heap->layout->types.shared) shared = v8_object(heap, v8_field(&shared, WRAPPER_SHARED));
    if (!read_function(cache, code, &shared) || !read_inlinings(cache, code, &data)) return false;
    g_autoptr(GBytes) table = bytes_at(heap, v8_field(object, heap->layout->code_positions));
    code->positions = v8_positions_decode(heap->layout, table);
    return true;
}

static V8CodeKind kind_of(const V8Layout *layout, const V8Object *object) {
    const int kind = (int)v8_field32(object, layout->code_flags) & KIND_MASK;
    if (kind >= layout->baseline_kind) return kind == layout->baseline_kind ? V8_BASELINE : V8_OPTIMISED;
    return kind == layout->regexp_kind ? V8_REGEXP : V8_STUB;
}

/* Takes what a word that looks like the map of instructions begins, if it is that. */
static bool read_header(V8Heap *heap, uint64_t address, V8Code *code, V8Object *object) {
    const V8Layout *layout = heap->layout;
    const V8Object stream = v8_object(heap, address + 1);
    *object = layout->code_stream ? v8_object(heap, v8_field(&stream, STREAM_CODE)) : stream;
    if (object->type != layout->types.code) return false;
    if (layout->code_stream && v8_field(object, layout->code_stream) != stream.tagged) return false;
    const uint64_t start = layout->code_stream ? v8_field(object, layout->code_start) : address + layout->code_start;
    *code = (V8Code){{start, start + v8_field32(object, layout->code_size)}, kind_of(layout, object)};
    add_witness(code, object);
    if (layout->code_stream) add_witness(code, &stream);
    return start > address && start - address < SMALL_PAGE_BYTES;
}

/* A closure does not lead to code that replaced a running loop or has been deoptimised, so this goes by the address:
 * the nearest header below it. */
static bool find_header(V8Heap *heap, uint64_t address, V8Code *code, V8Object *object) {
    uint64_t words[SMALL_PAGE_BYTES / V8_WORD];
    for (uint64_t end = address; end > SMALL_PAGE_BYTES && address - end < MOST_CODE_BYTES;) {
        const uint64_t page = (end - 1) & -(uint64_t)SMALL_PAGE_BYTES;
        if (!remote_read(heap->memory, page, words, sizeof words)) return false;
        for (uint64_t at = (end - 1) & -(uint64_t)HEADER_ALIGNMENT; at >= page; at -= HEADER_ALIGNMENT)
            if (v8_map_type(heap, words[(at - page) / V8_WORD]) == heap->layout->types.instructions &&
                read_header(heap, at, code, object))
                return true;
        end = page;
    }
    return false;
}

static V8Code *read_generated(V8CodeCache *cache, uint64_t address, const V8Owner *owner) {
    void *key = GSIZE_TO_POINTER(address);
    V8Code header;
    V8Object object;
    if (g_hash_table_contains(cache->headerless, key)) return NULL;
    if (!find_header(&cache->heap, address, &header, &object)) return g_hash_table_add(cache->headerless, key), NULL;
    if (!range_holds(&header.range, address)) return NULL;
    V8Code *code = g_memdup2(&header, sizeof header);
    if (code->kind == V8_BASELINE) return finish(cache, code, read_baseline(cache, code, &object, owner));
    return finish(cache, code, code->kind != V8_OPTIMISED || read_optimised(cache, code, &object));
}

V8Code *v8_generated_at(V8CodeCache *cache, uint64_t address, const V8Owner *owner) {
    V8Code *code = g_tree_lookup(cache->generated, &(Range){address, address + 1});
    if (code && is_current(cache, code, owner->closure)) return code;
    if (code) g_tree_remove(cache->generated, &code->range);
    if (!(code = read_generated(cache, address, owner))) return NULL;
    while (g_tree_remove(cache->generated, &code->range)) continue;
    g_tree_insert(cache->generated, &code->range, code);
    return code;
}

bool v8_code_runs(const V8CodeCache *cache, V8Code *code, uint64_t closure) {
    if (!v8_is_object(closure) || (closure != code->closure && v8_shared_of(cache, closure) != code->shared))
        return false;
    code->closure = closure;
    return true;
}

static uint64_t frame_of(const V8CodeCache *cache, const V8Function *function, V8PositionEntry *entry) {
    if (entry->frame) return entry->frame;
    const SourceFrame frame = v8_function_frame(function, entry->source.position);
    return entry->frame = modules_add_source(cache->modules, V8_LANGUAGE, &frame);
}

void v8_code_add_frames(const V8CodeCache *cache, V8Code *code, uint64_t address, StackWalk *walk) {
    V8PositionEntry unknown = {.source = {V8_NO_POSITION, V8_NOT_INLINED}};
    V8PositionEntry *entry = v8_position_at(code->positions, (int64_t)(address - code->range.start)) ?: &unknown;
    if (code->inlinings && entry->source.inlining >= (int)code->inlinings->len) entry = &unknown;
    while (code->inlinings && entry->source.inlining != V8_NOT_INLINED) {
        Inlining *inlining = &g_array_index(code->inlinings, Inlining, entry->source.inlining);
        walk_add(walk, frame_of(cache, &inlining->function, entry));
        entry = &inlining->call;
    }
    walk_add(walk, frame_of(cache, &code->function, entry));
}
