#include "runtimes/hotspot/method.h"

#include "runtimes/hotspot/sources.h"
#include "symbols/source_code.h"

#define LANGUAGE "[java]"

enum { MOST_METHODS = 1 << 17, MOST_SYMBOL_BYTES = 1024, MOST_TABLE_BYTES = 1 << 16, HAS_LINE_TABLE = 1 };

typedef struct {
    uint32_t start, number;
    uint64_t frame; /* 0 until it is needed */
} Line;

static void method_destroy(void *item) {
    JavaMethod *method = item;
    g_array_unref(method->lines);
    g_free(method);
}

GHashTable *java_methods_create(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, method_destroy);
}

/* A class file's text writes a character beyond 16 bits as two surrogates, which UTF-8 does not allow. */
static char *from_modified_utf8(const char *text) {
    GString *plain = g_string_new("");
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (at[0] == 0xed && at[1] >> 4 == 0xa && at[2] && at[3] == 0xed && at[4] >> 4 == 0xb && at[5]) {
            g_string_append_unichar(
                plain, 0x10000 + ((at[1] & 15) << 16 | (at[2] & 63) << 10 | (at[4] & 15) << 6 | (at[5] & 63)));
            at += 5;
        } else {
            g_string_append_c(plain, *at);
        }
    }
    return g_string_free(plain, false);
}

/* NULL unless it is printable text. The caller frees it. */
static char *symbol_text(const Vm *vm, uint64_t symbol) {
    char text[MOST_SYMBOL_BYTES + 1] = "";
    const size_t length = vm_integer(vm, symbol + vm->layout.symbol_length, 2);
    if (!length || length > MOST_SYMBOL_BYTES || !vm_read(vm, symbol + vm->layout.symbol_body, text, length))
        return NULL;
    for (size_t i = 0; i < length; i++)
        if (g_ascii_iscntrl(text[i])) return NULL;
    g_autofree char *plain = from_modified_utf8(text);
    return g_utf8_validate(plain, -1, NULL) ? g_steal_pointer(&plain) : NULL;
}

static char *pool_text(const Vm *vm, uint64_t pool, uint64_t index) {
    return index ? symbol_text(vm, vm_word(vm, pool + vm->layout.pool_size + index * WORD_BYTES)) : NULL;
}

static uint32_t signed_integer(CompressedStream *stream) {
    const uint32_t folded = compressed_integer(stream);
    return folded >> 1 ^ -(folded & 1);
}

/* Each entry is a step in bytecodes and lines: five bits and three, or 0xff and then two integers. */
static void decode_lines(CompressedStream stream, JavaMethod *method) {
    for (Line line = {0}; stream.at < stream.end && *stream.at;) {
        const uint8_t step = *stream.at++;
        line.start += step == 0xff ? signed_integer(&stream) : step >> 3U;
        line.number += step == 0xff ? signed_integer(&stream) : step & 7U;
        if (stream.failed || line.start > method->bytecode_count || line.number > UINT16_MAX) return;
        g_array_append_val(method->lines, line);
    }
}

static int compare_lines(const void *a, const void *b) {
    return (int)((const Line *)a)->start - (int)((const Line *)b)->start;
}

/* The table follows the bytecodes. The first Line stands for a method that has none. */
static void read_lines(const Vm *vm, JavaMethod *method, const VmObject *header) {
    const uint64_t table = method->bytecodes + method->bytecode_count;
    const uint64_t end = method->const_method + object_field(header, vm->layout.const_total_words, 4) * WORD_BYTES;
    method->lines = g_array_new(false, true, sizeof(Line));
    if (object_field(header, vm->layout.const_flags, 1) & HAS_LINE_TABLE && end > table) {
        const size_t size = MIN(end - table, MOST_TABLE_BYTES);
        g_autofree uint8_t *bytes = g_malloc(size);
        if (vm_read(vm, table, bytes, size))
            decode_lines((CompressedStream){bytes, bytes + size, vm->binary->version->excluded_bytes}, method);
    }
    if (!method->lines->len) g_array_set_size(method->lines, 1);
    g_array_sort(method->lines, compare_lines);
}

static bool is_generated_class(const char *name) {
    return strstr(name, "$$Lambda") || g_str_has_suffix(name, "/foreign/abi/DowncallStub") ||
           g_str_has_suffix(name, "/foreign/abi/UpcallStub") ||
           (g_str_has_prefix(name, "java/lang/invoke/") &&
            (strstr(name, "/LambdaForm$") || g_str_has_suffix(name, "$Holder")));
}

static bool awaits_work(const char *function) {
    static const char *const functions[] = {
        "java.util.concurrent.ThreadPoolExecutor.getTask",
        "java.util.concurrent.ForkJoinPool.awaitWork",
        "java.util.concurrent.DelayScheduler.loop",
        "java.lang.ref.Reference.waitForReferencePendingList",
        "java.lang.ref.ReferenceQueue.remove",
        "java.lang.ProcessHandleImpl.waitForProcessExit0",
        "java.lang.VirtualThread.takeVirtualThreadListToUnblock",
        NULL,
    };
    return g_strv_contains(functions, function);
}

/* Each is a handle, which points at a reference to the loader. */
static bool is_system_loader(const Vm *vm, uint64_t handle) {
    const uint64_t symbol = vm->binary->system_loader;
    return symbol && handle && vm_word(vm, handle) == vm_word(vm, vm_word(vm, symbol + vm->process->bias));
}

static bool name_method(Vm *vm, JavaMethod *method) {
    const HotspotLayout *layout = &vm->layout;
    g_autofree char *class = symbol_text(vm, method->class_name),
                    *name = pool_text(vm, method->pool, method->name_index);
    if (!class || !name) return false;
    g_autofree char *file = pool_text(vm, method->pool, vm_integer(vm, method->pool + layout->pool_source, 2));
    const uint64_t loader_data = vm_word(vm, method->holder + layout->class_loader_data);
    const uint64_t loader = vm_word(vm, loader_data + layout->loader_object);
    const bool is_boot = loader_data && !loader;
    char *address = strstr(class, "+0x"); /* ends the name of a hidden class, and differs in each run */
    if (address) *address = '\0';
    method->is_hidden =
        is_generated_class(class) || (g_str_equal(class, "java/lang/invoke/MethodHandle") &&
                                      (g_str_has_prefix(name, "linkTo") || g_str_equal(name, "invokeBasic")));
    method->is_permanent = !address && (is_boot || is_system_loader(vm, loader));
    if (!method->is_hidden) java_source_of(vm->sources, class, file, is_boot, &method->frame);
    g_autofree char *function = g_strconcat(g_strdelimit(class, "/", '.'), ".", name, NULL);
    method->frame.function = g_intern_string(function);
    method->awaits_work = awaits_work(function);
    return true;
}

static bool read_identity(const Vm *vm, uint64_t address, JavaMethod *method, VmObject *header) {
    const HotspotLayout *layout = &vm->layout;
    *method = (JavaMethod){.const_method = vm_word(vm, address + layout->method_const), .checked_s = vm->now_s};
    if (!vm_object(vm, method->const_method, header)) return false;
    method->bytecodes = method->const_method + layout->const_size;
    method->bytecode_count = object_field(header, layout->const_code_size, 2);
    method->name_index = object_field(header, layout->const_name, 2);
    method->pool = object_field(header, layout->const_pool, WORD_BYTES);
    method->holder = vm_word(vm, method->pool + layout->pool_holder);
    method->class_name = vm_word(vm, method->holder + layout->class_name);
    return method->class_name != 0;
}

static bool is_same(const JavaMethod *a, const JavaMethod *b) {
    return a->const_method == b->const_method && a->pool == b->pool && a->holder == b->holder &&
           a->class_name == b->class_name && a->name_index == b->name_index && a->bytecode_count == b->bytecode_count;
}

JavaMethod *java_method_at(Vm *vm, uint64_t address, double age_s) {
    JavaMethod *known = g_hash_table_lookup(vm->methods, GSIZE_TO_POINTER(address)), method;
    if (known && vm_trusts(vm, known->checked_s, known->is_permanent ? age_s : MIN(age_s, BRIEF_TRUST_S))) return known;
    VmObject header;
    if (!address || address % WORD_BYTES) return NULL;
    if (!read_identity(vm, address, &method, &header)) return vm_has_ended(vm) ? known : NULL;
    if (known && is_same(known, &method)) return known->checked_s = vm->now_s, known;
    if (known) vm->changed_s = vm->now_s;
    if (!name_method(vm, &method)) return NULL;
    read_lines(vm, &method, &header);
    if (g_hash_table_size(vm->methods) == MOST_METHODS) g_hash_table_remove_all(vm->methods);
    g_hash_table_insert(vm->methods, GSIZE_TO_POINTER(address), known = g_memdup2(&method, sizeof method));
    return known;
}

uint64_t java_method_frame(Vm *vm, JavaMethod *method, int64_t index) {
    if (method->is_hidden) return 0;
    Line *line = (Line *)method->lines->data;
    for (size_t count = method->lines->len; count > 1; count -= count / 2)
        if (line[count / 2].start <= index) line += count / 2;
    method->frame.line = line->number;
    return line->frame = line->frame ?: modules_add_source(vm->process->modules, LANGUAGE, &method->frame);
}

uint64_t java_stub_frame(Vm *vm, const char *name) {
    return modules_add_source(vm->process->modules, LANGUAGE, &(SourceFrame){.function = name});
}
