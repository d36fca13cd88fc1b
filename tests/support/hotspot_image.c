#include "hotspot_image.h"

#include "runtimes/hotspot/hotspot.h"
#include "runtimes/stack_walk.h"

#include <string.h>
#include <sys/mman.h>

#define BASE UINT64_C(0x7f0000000000)

enum { CODE = 0x8000, NATIVE = 0xb000, STACK = 0xc000, SEGMENT_SHIFT = 7, BLOB_BYTES = 0x600, ABSENT = -1 };

typedef struct {
    const char *type, *field;
    int in_17, in_25;
} Offset;

// clang-format off
static const Offset offsets[] = {
    {"GrowableArrayBase", "_len", 0, 0}, {"GrowableArray<int>", "_data", 8, 8},
    {"VirtualSpace", "_low", 16, 16}, {"VirtualSpace", "_high_boundary", 8, 8},
    {"CodeHeap", "_memory", 8, 0}, {"CodeHeap", "_segmap", 120, 112}, {"CodeHeap", "_log2_segment_size", 256, 248},
    {"HeapBlock::Header", "_used", 8, 4}, {"HeapBlock", NULL, 16, 8},
    {"StubQueue", "_stub_buffer", 8, 8}, {"StubQueue", "_queue_end", 28, 28},
    {"InterpreterCodelet", "_size", 8, 8}, {"InterpreterCodelet", "_description", 0, 0},
    {"CodeBlob", "_name", 96, 8}, {"CodeBlob", "_size", 12, 24}, {"CodeBlob", "_frame_size", 28, 44},
    {"CodeBlob", "_code_begin", 32, ABSENT}, {"CodeBlob", "_code_offset", ABSENT, 36},
    {"CodeBlob", "_mutable_data", ABSENT, 16}, {"CodeBlob", "_relocation_size", ABSENT, 28},
    {"CompiledMethod", "_method", 112, ABSENT}, {"CompiledMethod", "_scopes_data_begin", 120, ABSENT},
    {"CompiledMethod", "_deopt_handler_begin", 128, ABSENT}, {"nmethod", "_method", ABSENT, 80},
    {"nmethod", "_compile_id", 304, 212}, {"nmethod", "_orig_pc_offset", 300, 208},
    {"nmethod", "_scopes_pcs_offset", 268, 196}, {"nmethod", "_dependencies_offset", 272, ABSENT},
    {"nmethod", "_nul_chk_table_offset", 284, 192}, {"nmethod", "_handler_table_offset", 280, 194},
    {"nmethod", "_verified_entry_point", 224, ABSENT}, {"nmethod", "_verified_entry_offset", ABSENT, 154},
    {"nmethod", "_metadata_offset", 260, ABSENT}, {"nmethod", "_deopt_handler_offset", ABSENT, 176},
    {"nmethod", "_scopes_data_offset", ABSENT, 200}, {"nmethod", "_immutable_data", ABSENT, 96},
    {"Method", "_constMethod", 8, 8}, {"ConstMethod", "_constants", 8, 8}, {"ConstMethod", "_constMethod_size", 24, 24},
    {"ConstMethod", "_flags", 28, ABSENT}, {"ConstMethod", "_flags._flags", ABSENT, 28},
    {"ConstMethod", "_code_size", 32, 34}, {"ConstMethod", "_name_index", 34, 36}, {"ConstMethod", NULL, 48, 56},
    {"ConstantPool", "_pool_holder", 24, 24}, {"ConstantPool", "_source_file_name_index", 54, 54},
    {"ConstantPool", NULL, 72, 72}, {"Klass", "_name", 24, 24}, {"Klass", "_class_loader_data", 152, 152},
    {"ClassLoaderData", "_class_loader", 8, 8}, {"Symbol", "_length", 4, 4}, {"Symbol", "_body", 6, 6},
    {"ThreadsList", "_length", 4, 4}, {"ThreadsList", "_threads", 16, 16}, {"JavaThread", "_anchor", 656, 1152},
    {"JavaThread", "_osthread", 560, ABSENT}, {"Thread", "_osthread", ABSENT, 1016}, {"OSThread", "_thread_id", 208, 12},
    {"JavaCallWrapper", "_anchor", 32, 32},
};
// clang-format on

static int offset_in(const HotspotImage *image, const Offset *row) {
    return image->feature == 17 ? row->in_17 : row->in_25;
}

static int offset_of(const HotspotImage *image, const char *type, const char *field) {
    const Offset *row = offsets;
    while (!g_str_equal(row->type, type) || g_strcmp0(row->field, field)) row++;
    return offset_in(image, row);
}

uint64_t image_address(size_t offset) {
    return BASE + offset;
}

static size_t read_image(void *context, uint64_t address, void *bytes, size_t count) {
    const HotspotImage *image = context;
    if (address - BASE >= IMAGE_BYTES) return 0;
    count = MIN(count, BASE + IMAGE_BYTES - address);
    memcpy(bytes, image->bytes + (address - BASE), count);
    return count;
}

uint64_t image_get(const HotspotImage *image, uint64_t address) {
    uint64_t word = 0;
    read_image((void *)image, address, &word, sizeof word);
    return word;
}

static void put(HotspotImage *image, uint64_t address, const void *bytes, size_t count) {
    g_assert_cmpuint(address - BASE + count, <=, IMAGE_BYTES);
    memcpy(image->bytes + (address - BASE), bytes, count);
}

void image_set(HotspotImage *image, uint64_t address, uint64_t value, size_t bytes) {
    put(image, address, &value, bytes);
}

/* Passes over a field that this version lacks. */
static void set(HotspotImage *image, uint64_t object, const char *type, const char *field, uint64_t value,
                size_t bytes) {
    if (offset_of(image, type, field) != ABSENT) image_set(image, object + offset_of(image, type, field), value, bytes);
}

static uint64_t allocate(HotspotImage *image, size_t size) {
    const uint64_t address = BASE + image->used;
    image->used += (size + 7) & ~7U;
    g_assert_cmpuint(image->used, <=, CODE);
    return address;
}

static uint64_t add(HotspotImage *image, const void *bytes, size_t size) {
    const uint64_t address = allocate(image, size);
    put(image, address, bytes, size);
    return address;
}

static uint64_t add_word(HotspotImage *image, uint64_t word) {
    return add(image, &word, sizeof word);
}

static uint64_t add_text(HotspotImage *image, const char *text) {
    return add(image, text, strlen(text) + 1);
}

static uint64_t add_symbol(HotspotImage *image, const char *text) {
    const uint64_t symbol = allocate(image, 6 + strlen(text));
    set(image, symbol, "Symbol", "_length", strlen(text), 2);
    put(image, symbol + offset_of(image, "Symbol", "_body"), text, strlen(text));
    return symbol;
}

static void append_integer(const HotspotImage *image, GByteArray *stream, uint32_t value) {
    const uint32_t excluded = image->feature == 17 ? 0 : 1, low = 192 - excluded;
    for (; value >= low; value = (value - low) / 64)
        g_byte_array_append(stream, &(uint8_t){192 + (value - low) % 64}, 1);
    g_byte_array_append(stream, &(uint8_t){value + excluded}, 1);
}

static uint64_t add_pool(HotspotImage *image, const char *class, const char *name, const char *file) {
    const uint64_t pool = allocate(image, 72 + 24), holder = allocate(image, 160), loader_data = allocate(image, 16);
    set(image, loader_data, "ClassLoaderData", "_class_loader", g_str_has_prefix(class, "java/") ? 0 : holder, 8);
    set(image, holder, "Klass", "_class_loader_data", loader_data, 8);
    set(image, holder, "Klass", "_name", add_symbol(image, class), 8);
    set(image, pool, "ConstantPool", "_pool_holder", holder, 8);
    set(image, pool, "ConstantPool", "_source_file_name_index", 2, 2);
    image_set(image, pool + 72 + 8, add_symbol(image, name), 8);
    image_set(image, pool + 72 + 16, add_symbol(image, file), 8);
    return pool;
}

/* `steps` are pairs, of bytecodes and of lines, up to one of no lines. */
static uint64_t add_method(HotspotImage *image, uint64_t pool, const int *steps) {
    enum { BYTECODES = 64, TABLE_BYTES = 24 };
    g_autoptr(GByteArray) table = g_byte_array_new();
    for (; steps[1]; steps += 2) {
        const bool is_short = steps[0] < 31 && steps[1] < 8;
        g_byte_array_append(table, &(uint8_t){is_short ? steps[0] << 3 | steps[1] : 0xff}, 1);
        for (int i = 0; !is_short && i < 2; i++) append_integer(image, table, steps[i] * 2);
    }
    const size_t size = offset_of(image, "ConstMethod", NULL) + BYTECODES + TABLE_BYTES;
    const uint64_t constant = allocate(image, size), method = allocate(image, 16);
    put(image, constant + size - TABLE_BYTES, table->data, table->len);
    set(image, constant, "ConstMethod", "_constants", pool, 8);
    set(image, constant, "ConstMethod", "_constMethod_size", size / 8, 4);
    set(image, constant, "ConstMethod", image->feature == 17 ? "_flags" : "_flags._flags", 1, 2);
    set(image, constant, "ConstMethod", "_code_size", BYTECODES, 2);
    set(image, constant, "ConstMethod", "_name_index", 1, 2);
    set(image, method, "Method", "_constMethod", constant, 8);
    return method;
}

uint64_t image_bytecodes(const HotspotImage *image, uint64_t method) {
    return image_get(image, method + 8) + offset_of(image, "ConstMethod", NULL);
}

static uint64_t blob_start(const HotspotImage *image, int number) {
    return BASE + CODE + number * BLOB_BYTES + offset_of(image, "HeapBlock", NULL);
}

/* Returns where its code starts. */
static uint64_t add_blob(HotspotImage *image, int number, const char *name, int frame_bytes) {
    enum { HEADER_BYTES = 384 };
    const uint64_t blob = blob_start(image, number);
    set(image, BASE + CODE + number * BLOB_BYTES, "HeapBlock::Header", "_used", true, 1);
    set(image, blob, "CodeBlob", "_name", add_text(image, name), 8);
    set(image, blob, "CodeBlob", "_size", BLOB_BYTES - 16, 4);
    set(image, blob, "CodeBlob", "_frame_size", frame_bytes / 8, 4);
    set(image, blob, "CodeBlob", "_code_begin", blob + HEADER_BYTES, 8);
    set(image, blob, "CodeBlob", "_code_offset", HEADER_BYTES, 4);
    return blob + HEADER_BYTES;
}

static uint32_t append_scope(const HotspotImage *image, GByteArray *scopes, uint32_t caller, int method, int bytecode) {
    const uint32_t offset = scopes->len;
    append_integer(image, scopes, caller);
    append_integer(image, scopes, method);
    append_integer(image, scopes, bytecode + 1);
    return offset;
}

/* The call is in the inlined method, at the outer one's line 21. The check belongs to line 300. */
static void add_scopes(HotspotImage *image, uint64_t method) {
    enum { METADATA = 0x300, PCS = 0x320, SCOPES = 0x360, NEEDS_TWO_BYTES = 200 };
    const uint64_t blob = image->nmethod;
    g_autoptr(GByteArray) scopes = g_byte_array_new_take(g_malloc0(NEEDS_TWO_BYTES), NEEDS_TWO_BYTES);
    const uint32_t call = append_scope(image, scopes, append_scope(image, scopes, 0, 1, 5), 2, 0);
    const uint32_t pcs[4][4] = {{-1}, {AFTER_CALL, call}, {AFTER_TRAP, append_scope(image, scopes, 0, 1, 41)}, {999}};
    put(image, blob + METADATA, (uint64_t[]){method, image->contains}, 16);
    put(image, blob + PCS, pcs, sizeof pcs);
    put(image, blob + SCOPES, scopes->data, scopes->len);
    set(image, blob, "nmethod", "_metadata_offset", METADATA, 4);
    set(image, blob, "CodeBlob", "_mutable_data", blob + METADATA - 8, 8);
    set(image, blob, "CodeBlob", "_relocation_size", 8, 4);
    set(image, blob, "nmethod", "_immutable_data", blob + PCS, 8);
    set(image, blob, "nmethod", "_scopes_pcs_offset", image->feature == 17 ? PCS : 0, 4);
    set(image, blob, "nmethod", "_dependencies_offset", SCOPES, 4);
    set(image, blob, "nmethod", "_scopes_data_offset", SCOPES - PCS, 4);
    set(image, blob, "CompiledMethod", "_scopes_data_begin", blob + SCOPES, 8);
}

static void add_nmethod(HotspotImage *image, uint64_t method, int id) {
    static const char code[] = "\x89\x84\x24\x00\xc0\xfe\xff" /* mov [rsp - 0x14000], eax */
                               "\x55\x48\x83\xec\x20"         /* push rbp; sub rsp, 32 */
                               "\x85\xf6\x0f\x84\x20\0\0\0"   /* test esi, esi; jz trap */
                               "\x48\x01\xf0"                 /* add rax, rsi */
                               "\xe8\0\0\0\0\xe8\0\0\0\0"     /* call a method; call the stub */
                               "\x48\x83\xc4\x20\x5d"         /* add rsp, 32; pop rbp */
                               "\x49\x3b\xa7\x40\x03\0\0"     /* cmp rsp, [r15 + 0x340] */
                               "\x0f\x87\x06\0\0\0\xc3"       /* ja poll; ret */
                               "\xe8\0\0\0\0";                /* trap: call the stub */
    const uint64_t start = image->compiled = add_blob(image, 0, "nmethod", IMAGE_FRAME_BYTES);
    const uint64_t blob = image->nmethod = blob_start(image, 0);
    put(image, start, code, sizeof code);
    image_set(image, start + AFTER_CALL - 4, -AFTER_CALL, 4);
    image_set(image, start + AFTER_LEAF_CALL - 4, image->stub - start - AFTER_LEAF_CALL, 4);
    image_set(image, start + AFTER_TRAP - 4, image->stub - start - AFTER_TRAP, 4);
    set(image, blob, image->feature == 17 ? "CompiledMethod" : "nmethod", "_method", method, 8);
    set(image, blob, "nmethod", "_compile_id", id, 4);
    set(image, blob, "nmethod", "_verified_entry_point", start, 8);
    set(image, blob, "nmethod", "_orig_pc_offset", 16, 4);
    set(image, blob, "CompiledMethod", "_deopt_handler_begin", start + AT_DEOPT, 8);
    set(image, blob, "nmethod", "_deopt_handler_offset", start + AT_DEOPT - blob, 4);
    add_scopes(image, method);
}

void image_recompile(HotspotImage *image) {
    add_nmethod(image, image->main, 2);
}

static uint64_t add_heaps(HotspotImage *image) {
    const uint64_t heap = allocate(image, 264), map = allocate(image, (NATIVE - CODE) >> SEGMENT_SHIFT);
    for (int segment = 0; segment < (NATIVE - CODE) >> SEGMENT_SHIFT; segment++)
        image_set(image, map + segment, segment % (BLOB_BYTES >> SEGMENT_SHIFT), 1);
    set(image, heap + offset_of(image, "CodeHeap", "_memory"), "VirtualSpace", "_low", BASE + CODE, 8);
    set(image, heap + offset_of(image, "CodeHeap", "_memory"), "VirtualSpace", "_high_boundary", BASE + NATIVE, 8);
    set(image, heap + offset_of(image, "CodeHeap", "_segmap"), "VirtualSpace", "_low", map, 8);
    set(image, heap, "CodeHeap", "_log2_segment_size", SEGMENT_SHIFT, 4);
    return add(image, (uint64_t[]){1, add_word(image, heap)}, 16);
}

/* It has the code for entering a method, and then that for a bytecode. */
static uint64_t add_interpreter(HotspotImage *image) {
    enum { CODELET_BYTES = 128 };
    const uint64_t start = add_blob(image, 1, "Interpreter", 0), queue = allocate(image, 32);
    put(image, start, (uint64_t[]){add_text(image, "method entry point (kind = zerolocals)"), CODELET_BYTES}, 16);
    put(image, start + CODELET_BYTES - 32, "\x50\x55\x48\x8b\xec", 5);
    put(image, start + CODELET_BYTES, (uint64_t[]){add_text(image, "iadd"), CODELET_BYTES}, 16);
    set(image, queue, "StubQueue", "_stub_buffer", start, 8);
    set(image, queue, "StubQueue", "_queue_end", 2 * CODELET_BYTES, 4);
    image->interpreter = start + CODELET_BYTES + 32;
    return queue;
}

static uint64_t add_threads(HotspotImage *image) {
    const uint64_t thread = allocate(image, 1200), os_thread = allocate(image, 216);
    set(image, os_thread, "OSThread", "_thread_id", IMAGE_TID, 4);
    set(image, thread, image->feature == 17 ? "JavaThread" : "Thread", "_osthread", os_thread, 8);
    image->anchor = thread + offset_of(image, "JavaThread", "_anchor");
    return add(image, (uint64_t[]){UINT64_C(1) << 32, 0, add_word(image, thread)}, 24);
}

static void add_tables(HotspotImage *image) {
    StructRow fields[G_N_ELEMENTS(offsets) + 5] = {0}, *field = fields;
    TypeRow types[4] = {0}, *type = types;
    const char *const statics[][2] = {{"CodeCache", "_heaps"},
                                      {"StubRoutines", "_call_stub_return_address"},
                                      {"AbstractInterpreter", "_code"},
                                      {"ThreadsSMRSupport", "_java_thread_list"}};
    const uint64_t values[] = {add_heaps(image), image->return_address, add_interpreter(image), add_threads(image)};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        *field++ = (StructRow){add_text(image, statics[i][0]), add_text(image, statics[i][1]), .is_static = true,
                               .address = add_word(image, values[i])};
    for (const Offset *row = offsets; row < offsets + G_N_ELEMENTS(offsets); row++) {
        if (!row->field)
            *type++ = (TypeRow){add_text(image, row->type), .size = offset_in(image, row)};
        else if (offset_in(image, row) != ABSENT)
            *field++ =
                (StructRow){add_text(image, row->type), add_text(image, row->field), .offset = offset_in(image, row)};
    }
    image->binary.structs = add_word(image, add(image, fields, sizeof fields));
    image->binary.types = add_word(image, add(image, types, sizeof types));
}

static void add_stubs(HotspotImage *image) {
    image->stub = add_blob(image, 2, "StubRoutines (2)", 0);
    put(image, image->stub, "\x55\x48\x8b\xec\x53\xf3\xa4\x5b\xc9\xc3", 10); /* enter; push rbx; rep movsb; and back */
    const uint64_t description[] = {0, 0, add_text(image, "jbyte_disjoint_arraycopy"), image->stub, image->stub + 10};
    image->binary.stub_list = add_word(image, add(image, description, sizeof description));
    image->return_address = add_blob(image, 3, "StubRoutines (1)", 0) + 256;
}

void image_push(HotspotImage *image, uint64_t word) {
    image_set(image, image->sp -= 8, word, 8);
}

static void enter(HotspotImage *image, uint64_t return_address) {
    image_push(image, return_address);
    image_push(image, image->fp);
    image->fp = image->sp;
}

void image_call_interpreted(HotspotImage *image, uint64_t method, int bytecode) {
    const uint64_t sender_sp = image->sp;
    image->sp -= 24; /* locals */
    enter(image, image->return_address);
    image_set(image, image->fp - 8, sender_sp, 8);
    image_set(image, image->fp - 24, method, 8);
    image_set(image, image->fp - 64, image_bytecodes(image, method) + bytecode, 8);
    image->sp -= 80;
    image->return_address = image->interpreter;
}

void image_call_compiled(HotspotImage *image) {
    enter(image, image->return_address);
    image->sp -= IMAGE_FRAME_BYTES - 16;
    image->fp = 0x1234; /* compiled code uses it for anything */
    image->return_address = image->compiled + AFTER_CALL;
}

HotspotImage *image_create(int feature) {
    HotspotImage *image = g_new0(HotspotImage, 1);
    image->feature = feature;
    image->binary.version = hotspot_version(feature);
    image->main = add_method(image, add_pool(image, "Shop", "main", "Shop.java"), (int[]){0, 10, 8, 2, 0, 0});
    image->total =
        add_method(image, add_pool(image, "Cart", "total", "Cart.java"), (int[]){0, 20, 4, 1, 36, 279, 0, 0});
    image->contains =
        add_method(image, add_pool(image, "java/util/ArrayList", "contains", "ArrayList.java"), (int[]){0, 275, 0, 0});
    add_stubs(image);
    add_nmethod(image, image->total, 1);
    add_tables(image);
    image->native = BASE + NATIVE + 16;
    image->sp = BASE + IMAGE_BYTES - 64;
    enter(image, image->native);
    image->sp -= 96;
    image_call_interpreted(image, image->main, 9);

    image->process = (RuntimeProcess){0, modules_create(), 0, {read_image, image}};
    image->space = space_create(image->process.modules, 0);
    space_map(image->space, &(Mapping){BASE + CODE, BASE + STACK, .protection = PROT_READ | PROT_EXEC, .path = ""});
    image->state = hotspot_runtime.attach(&image->binary, &image->process);
    return image;
}

void image_destroy(HotspotImage *image) {
    hotspot_runtime.detach(image->state);
    space_destroy(image->space);
    modules_destroy(image->process.modules);
    g_free(image);
}

Registers image_registers(const HotspotImage *image, uint64_t pc) {
    Registers registers = {.pc = pc, .known = UINT16_MAX};
    register_set(&registers, register_roles.stack_pointer, image->sp);
    register_set(&registers, register_roles.frame_pointer, image->fp);
    return registers;
}

static const char *frames_text(HotspotImage *image, const uint64_t *frames, size_t depth) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < depth; i++) {
        const CodeAddress code = space_code(image->space, frames[i]);
        const SourceFrame *frame =
            code.module && module_is_source(code.module) ? module_line(code.module, code.offset) : NULL;
        g_string_append_printf(text, "%s%s", i ? " " : "", frame ? frame->function : "native");
        if (frame && frame->line) g_string_append_printf(text, ":%d", frame->line);
    }
    return g_intern_string(text->str);
}

const char *image_walk(HotspotImage *image, Registers registers, size_t stack_bytes) {
    uint64_t frames[64];
    g_autofree uint8_t *copy = g_malloc(stack_bytes);
    stack_bytes = read_image(image, registers_stack_pointer(&registers), copy, stack_bytes);
    StackWalk walk = image->walk;
    walk.tid = IMAGE_TID;
    walk.unwinder = unwinder_begin(image->space, &registers, copy, stack_bytes);
    walk.frames = frames;
    walk.capacity = G_N_ELEMENTS(frames);
    stack_walk_with(&hotspot_runtime, image->state, &walk);
    image->walk.role = walk.role;
    return frames_text(image, frames, walk.depth);
}
