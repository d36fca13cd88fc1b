#include "runtimes/hotspot/code_cache.h"

#include "symbols/ranges.h"

enum { MOST_HEAPS = 8, MOST_BLOBS = 1 << 16, MOST_BLOB_BYTES = 64 * MIB, MOST_FRAME_WORDS = 1 << 17 };
enum { MOST_HOPS = 4096, MOST_CODELETS = 1024, MOST_STUBS = 2048, MOST_NAME_BYTES = 128 };

typedef struct {
    uint64_t start, end;
    uint64_t segment_map; /* a byte for each segment: how many to go back towards its block's first, or 0xff if free */
    unsigned segment_shift;
} Heap;

struct CodeCache {
    Heap heaps[MOST_HEAPS];
    size_t heap_count;
    uint64_t entry_return;
    GTree *blobs;
    GPtrArray *replaced;
    GArray *method_entries; /* Range; NULL until needed */
};

static void blob_destroy(void *item) {
    Blob *blob = item;
    if (blob->scope_points) g_array_unref(blob->scope_points);
    if (blob->null_checks) g_array_unref(blob->null_checks);
    g_hash_table_unref(blob->sites);
    g_free(blob);
}

/* Blobs never overlap, so any that overlaps the key counts as equal to it. Each starts with its range. */
static int compare_blobs(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const uint64_t *first = a, *second = b;
    return (first[0] >= second[1]) - (first[1] <= second[0]);
}

static Heap read_heap(const Vm *vm, uint64_t heap) {
    const HotspotLayout *layout = &vm->layout;
    return (Heap){vm_word(vm, heap + layout->heap_memory + layout->space_low),
                  vm_word(vm, heap + layout->heap_memory + layout->space_limit),
                  vm_word(vm, heap + layout->heap_segment_map + layout->space_low),
                  vm_integer(vm, heap + layout->heap_segment_shift, 4) % 32};
}

CodeCache *code_cache_open(const Vm *vm) {
    const HotspotLayout *layout = &vm->layout;
    const uint64_t heaps = vm_word(vm, layout->heaps), data = vm_word(vm, heaps + layout->array_data);
    CodeCache cache = {.heap_count = vm_integer(vm, heaps + layout->array_length, 4),
                       .entry_return = vm_word(vm, layout->call_stub_return)};
    if (!cache.entry_return || !vm_word(vm, layout->interpreter_queue) || cache.heap_count > MOST_HEAPS) return NULL;
    for (size_t i = 0; i < cache.heap_count; i++) cache.heaps[i] = read_heap(vm, vm_word(vm, data + i * WORD_BYTES));
    if (!code_cache_holds(&cache, cache.entry_return)) return NULL;
    cache.blobs = g_tree_new_full(compare_blobs, NULL, blob_destroy, NULL);
    cache.replaced = g_ptr_array_new_with_free_func(blob_destroy);
    return g_memdup2(&cache, sizeof cache);
}

void code_cache_close(CodeCache *cache) {
    if (!cache) return;
    g_tree_unref(cache->blobs);
    g_ptr_array_unref(cache->replaced);
    if (cache->method_entries) g_array_unref(cache->method_entries);
    g_free(cache);
}

void code_cache_tidy(CodeCache *cache) {
    g_ptr_array_set_size(cache->replaced, 0);
    if (g_tree_nnodes(cache->blobs) > MOST_BLOBS) g_tree_remove_all(cache->blobs);
}

static const Heap *heap_holding(const CodeCache *cache, uint64_t address) {
    for (const Heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++)
        if (heap->start <= address && address < heap->end) return heap;
    return NULL;
}

bool code_cache_holds(const CodeCache *cache, uint64_t address) {
    return heap_holding(cache, address) != NULL;
}

uint64_t code_cache_entry_return(const CodeCache *cache) {
    return cache->entry_return;
}

/* The start of the block that holds an address, or 0. */
static uint64_t find_block(const Vm *vm, const Heap *heap, uint64_t address) {
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        uint8_t back;
        if (!vm_read(vm, heap->segment_map + segment, &back, 1) || back == 0xff || back > segment) break;
        if (!back) return heap->start + (segment << heap->segment_shift);
        segment -= back;
    }
    return 0;
}

static BlobKind kind_of(const char *name) {
    if (g_str_equal(name, "nmethod")) return BLOB_COMPILED;
    if (g_str_equal(name, "native nmethod")) return BLOB_NATIVE_CALL;
    if (g_str_equal(name, "Interpreter")) return BLOB_INTERPRETER;
    if (g_str_has_prefix(name, "upcall_stub")) return BLOB_UPCALL;
    return strstr(name, "adapters") || g_str_equal(name, "vtable chunks") || g_str_equal(name, "InlineCacheBuffer")
               ? BLOB_ADAPTER
               : BLOB_STUB;
}

/* Up to 21 an nmethod holds its tables. Later they lie in two blocks outside the code cache. */
static void describe_nmethod(const HotspotLayout *layout, const VmObject *header, Blob *blob) {
    const uint64_t outside = object_field(header, layout->nmethod_immutable, WORD_BYTES);
    blob->method = object_field(header, layout->nmethod_method, WORD_BYTES);
    blob->original_pc_offset = object_field(header, layout->nmethod_original_pc, 4);
    blob->pcs = (outside ?: blob->start) + object_field(header, layout->nmethod_pcs, 4);
    if (layout->nmethod_immutable == UNKNOWN) {
        blob->entry = object_field(header, layout->nmethod_entry, WORD_BYTES);
        blob->deopt_handlers[0] = object_field(header, layout->nmethod_deopt, WORD_BYTES);
        blob->deopt_handlers[1] = object_field(header, layout->nmethod_handle_deopt, WORD_BYTES);
        blob->pcs_end = blob->start + object_field(header, layout->nmethod_pcs_end, 4);
        blob->scopes = object_field(header, layout->nmethod_scopes, WORD_BYTES);
        blob->metadata = blob->start + object_field(header, layout->nmethod_metadata, 4);
        blob->null_checks_at = blob->start + object_field(header, layout->nmethod_null_checks, 4);
        blob->null_checks_end = blob->start + object_field(header, layout->nmethod_end, 4);
        return;
    }
    blob->entry = blob->code + object_field(header, layout->nmethod_entry_offset, 2);
    blob->deopt_handlers[0] = blob->start + (int32_t)object_field(header, layout->nmethod_deopt_offset, 4);
    blob->deopt_handlers[1] = blob->start + (int32_t)object_field(header, layout->nmethod_handle_deopt_offset, 4);
    blob->scopes = blob->pcs_end = outside + object_field(header, layout->nmethod_scopes_offset, 4);
    blob->metadata =
        object_field(header, layout->blob_mutable, WORD_BYTES) + object_field(header, layout->blob_relocation_size, 4);
    blob->null_checks_at = outside + object_field(header, layout->nmethod_null_checks, 2);
    blob->null_checks_end = outside + object_field(header, layout->nmethod_handlers, 2);
}

static bool is_printable(const char *text) {
    while (g_ascii_isprint(*text)) text++;
    return !*text;
}

static bool read_name(const Vm *vm, uint64_t address, char name[MOST_NAME_BYTES]) {
    return remote_text(&vm->process->memory, address, name, MOST_NAME_BYTES) && *name && is_printable(name);
}

static bool read_blob(const Vm *vm, uint64_t start, Blob *blob) {
    const HotspotLayout *layout = &vm->layout;
    VmObject header;
    char name[MOST_NAME_BYTES];
    if (!vm_object(vm, start, &header)) return false;
    const uint64_t size = object_field(&header, layout->blob_size, 4);
    const int32_t frame_words = object_field(&header, layout->blob_frame_words, 4);
    *blob = (Blob){start, start + size, .name_address = object_field(&header, layout->blob_name, WORD_BYTES),
                   .compile_id = object_field(&header, layout->nmethod_id, 4), .checked_s = vm->now_s};
    if (size > MOST_BLOB_BYTES || frame_words > MOST_FRAME_WORDS || !read_name(vm, blob->name_address, name))
        return false;
    blob->entry = blob->code = object_field(&header, layout->blob_code, WORD_BYTES)
                                   ?: start + object_field(&header, layout->blob_code_offset, 4);
    blob->frame_bytes = MAX(frame_words, 0) * WORD_BYTES;
    blob->name = g_intern_string(name);
    blob->kind = kind_of(name);
    if (blob->kind <= BLOB_NATIVE_CALL) describe_nmethod(layout, &header, blob);
    return start < blob->code && blob->code <= blob->entry && blob->entry < blob->end;
}

/* Each compilation has a number of its own. A block that has been freed keeps its contents, so a sample that was taken
 * before that is still named rightly. */
static bool is_unchanged(const Vm *vm, const Blob *blob) {
    const HotspotLayout *layout = &vm->layout;
    VmObject header;
    if (!vm_object(vm, blob->start, &header)) return vm_has_ended(vm);
    return object_field(&header, layout->blob_name, WORD_BYTES) == blob->name_address &&
           object_field(&header, layout->blob_size, 4) == blob->end - blob->start &&
           (blob->kind > BLOB_NATIVE_CALL || object_field(&header, layout->nmethod_id, 4) == blob->compile_id);
}

static uint64_t blob_start(const Vm *vm, uint64_t address) {
    const Heap *heap = heap_holding(vm->code, address);
    const uint64_t block = heap ? find_block(vm, heap, address) : 0;
    return block && vm_integer(vm, block + vm->layout.block_used, 1) ? block + vm->layout.block_size : 0;
}

static void replace_overlapped(CodeCache *cache, const void *range) {
    for (Blob *old; (old = g_tree_lookup(cache->blobs, range));) {
        g_tree_steal(cache->blobs, old);
        g_ptr_array_add(cache->replaced, old);
    }
}

Blob *blob_at(Vm *vm, uint64_t address, double age_s) {
    const uint64_t range[] = {address, address + 1};
    Blob *known = code_cache_holds(vm->code, address) ? g_tree_lookup(vm->code->blobs, range) : NULL, blob;
    if (known && (known->kind == BLOB_INTERPRETER || vm_trusts(vm, known->checked_s, age_s))) return known;
    if (known && is_unchanged(vm, known)) return known->checked_s = vm->now_s, known;
    if (known) vm->changed_s = vm->now_s;
    const uint64_t start = blob_start(vm, address);
    if (!start || !read_blob(vm, start, &blob) || address < blob.code || address >= blob.end) return NULL;
    blob.sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    replace_overlapped(vm->code, &blob);
    known = g_memdup2(&blob, sizeof blob);
    g_tree_insert(vm->code->blobs, known, known);
    return known;
}

/* The interpreter is a queue of codelets, each with a size and a description. */
static GArray *read_method_entries(const Vm *vm) {
    const HotspotLayout *layout = &vm->layout;
    GArray *entries = g_array_new(false, false, sizeof(Range));
    const uint64_t queue = vm_word(vm, layout->interpreter_queue);
    uint64_t at = vm_word(vm, queue + layout->queue_buffer);
    const uint64_t end = at + vm_integer(vm, queue + layout->queue_end, 4);
    for (int count = 0; count < MOST_CODELETS && at < end; count++) {
        const Range codelet = {at, at + vm_integer(vm, at + layout->codelet_size, 4)};
        char name[MOST_NAME_BYTES];
        if (codelet.end <= at || !read_name(vm, vm_word(vm, at + layout->codelet_description), name)) break;
        if (g_str_has_prefix(name, "method entry point")) g_array_append_val(entries, codelet);
        at = codelet.end;
    }
    return entries;
}

uint64_t interpreter_entry_at(Vm *vm, uint64_t address) {
    if (!vm->code->method_entries) vm->code->method_entries = read_method_entries(vm);
    const Range *entry = ranges_find(vm->code->method_entries, address);
    return entry ? entry->start : 0;
}

/* The intrinsics share a few large blobs, and a list names each. */
static bool find_listed_stub(const Vm *vm, uint64_t address, char name[MOST_NAME_BYTES]) {
    struct {
        uint64_t next, group, name, start, end;
    } stub = {vm->binary->stub_list ? vm_word(vm, vm->binary->stub_list + vm->process->bias) : 0};
    for (int count = 0; count < MOST_STUBS && vm_read(vm, stub.next, &stub, sizeof stub); count++)
        if (stub.start <= address && address < stub.end) return read_name(vm, stub.name, name);
    return false;
}

/* Each compiler has its own stubs for the slow paths of Java's own constructs: _new_array_Java, new_instance. */
static const char *familiar_name(const char *name) {
    static const char *const constructs[][2] = {
        {"arraycopy", "arraycopy"}, {"new_", "new"},    {"newarray", "new"},       {"monitor", "synchronized"},
        {"xception", "throw"},      {"throw", "throw"}, {"afepoint", "safepoint"}, {"nep_invoker", "foreign call"}};
    for (size_t i = 0; i < G_N_ELEMENTS(constructs); i++)
        if (strstr(name, constructs[i][0])) return constructs[i][1];
    return name;
}

char *stub_name_at(const Vm *vm, const Blob *blob, uint64_t address) {
    char name[MOST_NAME_BYTES];
    if (!g_str_has_prefix(blob->name, "StubRoutines")) return g_strdup(familiar_name(blob->name));
    if (!find_listed_stub(vm, address, name)) return g_strdup("intrinsic");
    if (g_str_has_prefix(name, "libm") && name[4]) /* libmSin */
        return g_strdup_printf("java.lang.Math.%c%s", g_ascii_tolower(name[4]), name + 5);
    return g_strdup(familiar_name(name));
}
