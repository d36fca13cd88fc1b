#include "runtimes/hotspot/layout.h"

#include <string.h>

enum { MOST_ROWS = 4096, MOST_NAME_BYTES = 64, MOST_OFFSET = 1 << 16 };

static const HotspotVersion versions[] = {{17, 0}, {21, 1}, {25, 1}};

const HotspotVersion *hotspot_version(int feature) {
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
        if (versions[i].feature == feature) return &versions[i];
    return NULL;
}

char *hotspot_versions_text(void) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
        g_string_append_printf(text, "%s%d",
                               !i                               ? ""
                               : i + 1 < G_N_ELEMENTS(versions) ? ", "
                                                                : " and ",
                               versions[i].feature);
    return g_string_free(text, false);
}

/* What a member of the layout is called in the tables. */
typedef struct {
    size_t member;
    const char *type, *field;
    enum { IS_PLAIN, IS_STATIC, IS_OPTIONAL } kind;
} LayoutName;

/* A field that has moved between versions has a row for each name. One with no field is the size of the type. */
#define ROW(member, ...) \
    { offsetof(HotspotLayout, member), __VA_ARGS__ }
static const LayoutName names[] = {
    ROW(heaps, "CodeCache", "_heaps", IS_STATIC),
    ROW(call_stub_return, "StubRoutines", "_call_stub_return_address", IS_STATIC),
    ROW(interpreter_queue, "AbstractInterpreter", "_code", IS_STATIC),
    ROW(thread_list, "ThreadsSMRSupport", "_java_thread_list", IS_STATIC),
    ROW(array_length, "GrowableArrayBase", "_len"),
    ROW(array_data, "GrowableArray<int>", "_data"),
    ROW(space_low, "VirtualSpace", "_low"),
    ROW(space_limit, "VirtualSpace", "_high_boundary"),
    ROW(heap_memory, "CodeHeap", "_memory"),
    ROW(heap_segment_map, "CodeHeap", "_segmap"),
    ROW(heap_segment_shift, "CodeHeap", "_log2_segment_size"),
    ROW(block_used, "HeapBlock::Header", "_used"),
    ROW(block_size, "HeapBlock"),
    ROW(queue_buffer, "StubQueue", "_stub_buffer"),
    ROW(queue_end, "StubQueue", "_queue_end"),
    ROW(codelet_size, "InterpreterCodelet", "_size"),
    ROW(codelet_description, "InterpreterCodelet", "_description"),
    ROW(blob_name, "CodeBlob", "_name"),
    ROW(blob_size, "CodeBlob", "_size"),
    ROW(blob_frame_words, "CodeBlob", "_frame_size"),
    ROW(blob_code, "CodeBlob", "_code_begin", IS_OPTIONAL),
    ROW(blob_code_offset, "CodeBlob", "_code_offset", IS_OPTIONAL),
    ROW(blob_mutable, "CodeBlob", "_mutable_data", IS_OPTIONAL),
    ROW(blob_relocation_size, "CodeBlob", "_relocation_size", IS_OPTIONAL),
    ROW(nmethod_method, "CompiledMethod", "_method"),
    ROW(nmethod_method, "nmethod", "_method"),
    ROW(nmethod_id, "nmethod", "_compile_id"),
    ROW(nmethod_original_pc, "nmethod", "_orig_pc_offset"),
    ROW(nmethod_pcs, "nmethod", "_scopes_pcs_offset"),
    ROW(nmethod_null_checks, "nmethod", "_nul_chk_table_offset"),
    ROW(nmethod_handlers, "nmethod", "_handler_table_offset"),
    ROW(nmethod_end, "nmethod", "_nmethod_end_offset", IS_OPTIONAL),
    ROW(nmethod_pcs_end, "nmethod", "_dependencies_offset", IS_OPTIONAL),
    ROW(nmethod_entry, "nmethod", "_verified_entry_point", IS_OPTIONAL),
    ROW(nmethod_deopt, "CompiledMethod", "_deopt_handler_begin", IS_OPTIONAL),
    ROW(nmethod_handle_deopt, "CompiledMethod", "_deopt_mh_handler_begin", IS_OPTIONAL),
    ROW(nmethod_scopes, "CompiledMethod", "_scopes_data_begin", IS_OPTIONAL),
    ROW(nmethod_metadata, "nmethod", "_metadata_offset", IS_OPTIONAL),
    ROW(nmethod_entry_offset, "nmethod", "_verified_entry_offset", IS_OPTIONAL),
    ROW(nmethod_deopt_offset, "nmethod", "_deopt_handler_offset", IS_OPTIONAL),
    ROW(nmethod_handle_deopt_offset, "nmethod", "_deopt_mh_handler_offset", IS_OPTIONAL),
    ROW(nmethod_scopes_offset, "nmethod", "_scopes_data_offset", IS_OPTIONAL),
    ROW(nmethod_immutable, "nmethod", "_immutable_data", IS_OPTIONAL),
    ROW(method_const, "Method", "_constMethod"),
    ROW(const_pool, "ConstMethod", "_constants"),
    ROW(const_total_words, "ConstMethod", "_constMethod_size"),
    ROW(const_flags, "ConstMethod", "_flags"),
    ROW(const_flags, "ConstMethod", "_flags._flags"),
    ROW(const_code_size, "ConstMethod", "_code_size"),
    ROW(const_name, "ConstMethod", "_name_index"),
    ROW(const_size, "ConstMethod"),
    ROW(pool_holder, "ConstantPool", "_pool_holder"),
    ROW(pool_source, "ConstantPool", "_source_file_name_index"),
    ROW(pool_size, "ConstantPool"),
    ROW(class_name, "Klass", "_name"),
    ROW(class_loader_data, "Klass", "_class_loader_data"),
    ROW(loader_object, "ClassLoaderData", "_class_loader"),
    ROW(symbol_length, "Symbol", "_length"),
    ROW(symbol_body, "Symbol", "_body"),
    ROW(list_length, "ThreadsList", "_length"),
    ROW(list_threads, "ThreadsList", "_threads"),
    ROW(thread_anchor, "JavaThread", "_anchor"),
    ROW(thread_os, "JavaThread", "_osthread"),
    ROW(thread_os, "Thread", "_osthread"),
    ROW(os_thread_id, "OSThread", "_thread_id"),
    ROW(wrapper_anchor, "JavaCallWrapper", "_anchor"),
    {0},
};

static int64_t *member(HotspotLayout *layout, const LayoutName *name) {
    return (int64_t *)((char *)layout + name->member);
}

static void take(HotspotLayout *layout, const char *type, const char *field, bool is_static, uint64_t value) {
    for (const LayoutName *name = names; name->type; name++)
        if (g_str_equal(name->type, type) && !g_strcmp0(name->field, field) && is_static == (name->kind == IS_STATIC) &&
            value < (is_static ? (uint64_t)INT64_MAX : MOST_OFFSET))
            *member(layout, name) = value;
}

static bool is_wanted(const char *type) {
    const LayoutName *name = names;
    while (name->type && !g_str_equal(name->type, type)) name++;
    return name->type != NULL;
}

/* A table ends with a row of zeroes, for the caller to free. */
static void *read_table(const RemoteMemory *memory, uint64_t symbol, size_t row_bytes) {
    void *rows = g_malloc0_n(MOST_ROWS + 1, row_bytes);
    uint64_t start;
    if (remote_read(memory, symbol, &start, sizeof start))
        memory->read(memory->context, start, rows, MOST_ROWS * row_bytes);
    return rows;
}

static void read_fields(HotspotLayout *layout, const RemoteMemory *memory, uint64_t symbol) {
    g_autofree StructRow *rows = read_table(memory, symbol, sizeof *rows);
    char type[MOST_NAME_BYTES], field[MOST_NAME_BYTES];
    bool wanted = false;
    for (const StructRow *row = rows; row->type; row++) {
        if (row == rows || row->type != row[-1].type)
            wanted = remote_text(memory, row->type, type, sizeof type) && is_wanted(type);
        if (wanted && remote_text(memory, row->field, field, sizeof field))
            take(layout, type, field, row->is_static, row->is_static ? row->address : row->offset);
    }
}

static void read_sizes(HotspotLayout *layout, const RemoteMemory *memory, uint64_t symbol) {
    g_autofree TypeRow *rows = read_table(memory, symbol, sizeof *rows);
    char type[MOST_NAME_BYTES];
    for (const TypeRow *row = rows; row->type; row++)
        if (remote_text(memory, row->type, type, sizeof type)) take(layout, type, NULL, false, row->size);
}

bool hotspot_layout_read(HotspotLayout *layout, const HotspotBinary *binary, const RuntimeProcess *process) {
    for (const LayoutName *name = names; name->type; name++) *member(layout, name) = UNKNOWN;
    read_fields(layout, &process->memory, binary->structs + process->bias);
    read_sizes(layout, &process->memory, binary->types + process->bias);
    for (const LayoutName *name = names; name->type; name++)
        if (name->kind != IS_OPTIONAL && *member(layout, name) == UNKNOWN) return false;
    return true;
}
