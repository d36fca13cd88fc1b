#include "v8_image.h"

#include "runtimes/stack_walk.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_BASE UINT64_C(0x200000000000)
#define SMI(value) ((uint64_t)(value) << 32)
#define STAND_IN(name) ".globl " name "\n.type " name ", %function\n" name ": .skip 32\n.size " name ", 32\n"

// clang-format off
__asm__(".pushsection .text\n"
        STAND_IN("Builtins_InterpreterEntryTrampoline") STAND_IN("Builtins_AddHandler")
        STAND_IN("Builtins_ArrayIncludesSmi") STAND_IN("Builtins_LoadIC") STAND_IN("Builtins_CEntry_Return1")
        STAND_IN("_ZN2v88internal4Heap14CollectGarbageEv") STAND_IN("uv_cond_wait") STAND_IN("image_main")
        ".popsection");
// clang-format on

enum { TWO_BYTE_STRING = 32, ONE_BYTE_STRING = 40, ODDBALL = 131, ARRAY = 175, OTHER = 180, CLOSURE = 2066 };
enum { LINES = 30, LINE_LENGTH = 10, CODE_BYTES = 64 };

typedef struct {
    int offset, line, inlining;
} Position;

GHashTable *v8_image_constants(int major, int minor) {
    const struct {
        const char *name;
        int value;
    } all[] = {{"major", major},
               {"minor", minor},
               {"TaggedSize", 8},
               {"type_Map", 255},
               {"type_SharedFunctionInfo", 262},
               {"type_Script", 167},
               {"type_ScopeInfo", 261},
               {"type_DebugInfo", 153},
               {"type_BytecodeArray", 191},
               {"type_Code", 245},
               {"type_InstructionStream", 252},
               {"class_JSFunction__shared", major < 12 ? 24 : 32},
               {"class_BytecodeArray__data", major < 12 ? 54 : 64},
               {"scopeinfo_idx_first_vars", major < 13 ? 3 : 5},
               {"CodeKindBaseline", 11},
               {"frametype_WasmFrame", 4}};
    GHashTable *constants = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_hash_table_insert(constants, (char *)all[i].name, GINT_TO_POINTER(all[i].value));
    return constants;
}

static uint8_t *bytes_of(V8Image *image, uint64_t tagged, int offset) {
    return image->bytes + (tagged - 1 - V8_IMAGE_BASE) + offset;
}

uint64_t *v8_image_field(V8Image *image, uint64_t tagged, int offset) {
    return (uint64_t *)bytes_of(image, tagged, offset);
}

static void set32(V8Image *image, uint64_t tagged, int offset, uint32_t value) {
    memcpy(bytes_of(image, tagged, offset), &value, sizeof value);
}

static uint64_t allocate(V8Image *image, size_t bytes) {
    const uint64_t tagged = V8_IMAGE_BASE + image->used + 1;
    image->used += (bytes + 15) / 16 * 16;
    g_assert_cmpuint(image->used, <=, V8_IMAGE_BYTES);
    return tagged;
}

static uint64_t map_for(V8Image *image, int type) {
    uint64_t map = GPOINTER_TO_SIZE(g_hash_table_lookup(image->maps, GINT_TO_POINTER(type)));
    if (map) return map;
    g_hash_table_insert(image->maps, GINT_TO_POINTER(type), GSIZE_TO_POINTER(map = allocate(image, 32)));
    *v8_image_field(image, map, 0) = map_for(image, image->layout.types.map);
    set32(image, map, 12, type);
    return map;
}

uint64_t v8_image_object(V8Image *image, int type, size_t bytes) {
    const uint64_t map = map_for(image, type), object = allocate(image, bytes);
    *v8_image_field(image, object, 0) = map;
    return object;
}

static uint64_t array_of(V8Image *image, int type, int start, const void *items, size_t count, size_t each) {
    const uint64_t array = v8_image_object(image, type, start + count * each);
    *v8_image_field(image, array, 8) = SMI(count);
    memcpy(bytes_of(image, array, start), items, count * each);
    return array;
}

uint64_t v8_image_string(V8Image *image, const char *utf8) {
    glong count;
    g_autofree gunichar2 *units = g_utf8_to_utf16(utf8, -1, NULL, &count, NULL);
    return g_str_is_ascii(utf8) ? array_of(image, ONE_BYTE_STRING, 16, utf8, count, 1)
                                : array_of(image, TWO_BYTE_STRING, 16, units, count, 2);
}

static uint64_t packed(Position position) {
    return (uint64_t)((position.line - 1) * LINE_LENGTH + 1) << 1 | (uint64_t)(position.inlining + 1) << 31;
}

static void append_number(GString *table, uint64_t value) {
    for (; value >= 0x80; value >>= 7) g_string_append_c(table, (char)(value | 0x80));
    g_string_append_c(table, (char)value);
}

static uint64_t position_table(V8Image *image, const Position *positions, size_t count) {
    g_autoptr(GString) table = g_string_new("");
    for (size_t i = 0; i < count; i++) {
        const int64_t step = (int64_t)(packed(positions[i]) - (i ? packed(positions[i - 1]) : 0));
        const uint64_t distance = positions[i].offset - (i ? positions[i - 1].offset : -1);
        append_number(table, distance << (image->layout.position_flag_bits ?: 1) | i % 2);
        append_number(table, step < 0 ? -2 * step - 1 : 2 * step);
    }
    return array_of(image, OTHER, 16, table->str, table->len, 1);
}

static uint64_t make_scope(V8Image *image, const char *name, int locals) {
    const int first = 8 + 8 * image->layout.scope_locals_index, names = locals < 75 ? locals : 1;
    const uint64_t scope = v8_image_object(image, image->layout.types.scope_info, first + 8 * (names + locals + 4));
    *v8_image_field(image, scope, 24) = SMI(locals);
    for (int i = 0; i < names; i++) *v8_image_field(image, scope, first + 8 * i) = v8_image_string(image, "local");
    *v8_image_field(image, scope, first + 8 * (names + locals)) = v8_image_string(image, name);
    return scope;
}

/* The second of its bytecodes has a prefix, so they begin at 0, 2, 6 and 8. */
static uint64_t make_bytecode(V8Image *image, int line) {
    const uint8_t bytes[] = {5, 7, 0, 5, 7, 7, 5, 7, 4};
    const V8Layout *layout = &image->layout;
    const uint64_t bytecode = array_of(image, layout->types.bytecode, layout->bytecode_start, bytes, sizeof bytes, 1);
    const Position lines[] = {{-1, line, -1}, {2, line + 1, -1}, {6, line + 2, -1}, {8, line + 3, -1}};
    *v8_image_field(image, bytecode, layout->bytecode_positions) = position_table(image, lines, G_N_ELEMENTS(lines));
    return bytecode;
}

static ImageFunction make_function(V8Image *image, const char *name, int line, int locals) {
    const V8Layout *layout = &image->layout;
    const ImageFunction function = {v8_image_object(image, CLOSURE, 64),
                                    v8_image_object(image, layout->types.shared, 64),
                                    line ? make_bytecode(image, line) : 0, v8_image_object(image, OTHER, 48)};
    *v8_image_field(image, function.closure, layout->function_shared) = function.shared;
    *v8_image_field(image, function.feedback, 24) = function.shared;
    *v8_image_field(image, function.shared, 8) = function.bytecode;
    *v8_image_field(image, function.shared, layout->shared_name) =
        line ? make_scope(image, name, locals) : v8_image_string(image, name);
    *v8_image_field(image, function.shared, layout->shared_script) =
        line ? image->script : v8_image_object(image, ODDBALL, 16);
    return function;
}

static uint64_t make_script(V8Image *image) {
    g_autoptr(GString) source = g_string_new("");
    for (int i = 0; i < LINES; i++) g_string_append(source, "call(it);\n");
    const uint64_t script = v8_image_object(image, image->layout.types.script, 72);
    *v8_image_field(image, script, 8) = v8_image_string(image, source->str);
    *v8_image_field(image, script, 16) = v8_image_string(image, "file:///my%20app/main.mjs?v=2");
    return script;
}

static uint64_t make_code(V8Image *image, int kind, uint64_t deoptimization, uint64_t positions) {
    const V8Layout *layout = &image->layout;
    const int header = layout->code_stream ? 32 : layout->code_start;
    const uint64_t stream = v8_image_object(image, layout->types.instructions, header + CODE_BYTES);
    const uint64_t code = layout->code_stream ? v8_image_object(image, layout->types.code, 80) : stream;
    if (layout->code_stream) {
        *v8_image_field(image, stream, 8) = code;
        *v8_image_field(image, code, layout->code_stream) = stream;
        *v8_image_field(image, code, layout->code_start) = stream - 1 + header;
    }
    *v8_image_field(image, code, layout->code_deoptimization) = deoptimization;
    *v8_image_field(image, code, layout->code_positions) = positions;
    set32(image, code, layout->code_flags, kind | 0x30);
    set32(image, code, layout->code_size, CODE_BYTES);
    return stream - 1 + header;
}

static uint64_t make_optimised(V8Image *image) {
    const V8Layout *layout = &image->layout;
    const uint64_t literals[] = {image->anonymous.shared, image->inner.shared | 2};
    const uint64_t calls[] = {packed((Position){0, 4, -1}), 1, packed((Position){0, 11, 0}), 0};
    uint64_t data[12] = {0};
    data[layout->literals_index] = array_of(image, ARRAY, 16, literals, G_N_ELEMENTS(literals), 8);
    data[layout->inlinings_index] = array_of(image, OTHER, 16, calls, sizeof calls, 1);
    data[layout->shared_index] = layout->major < 13 ? image->outer.shared : v8_image_object(image, OTHER, 16);
    if (layout->major >= 13) *v8_image_field(image, data[layout->shared_index], 8) = image->outer.shared;
    const Position lines[] = {{0, 3, -1}, {16, 12, 0}, {32, 21, 1}};
    return make_code(image, layout->baseline_kind + 1, array_of(image, ARRAY, 16, data, G_N_ELEMENTS(data), 8),
                     position_table(image, lines, G_N_ELEMENTS(lines)));
}

static void fill(V8Image *image) {
    static const uint8_t sizes[] = {9, 1, 1, 1, 1, 1, 2, 3, 4, 5, 5, 6, 1, 1,  1,  1,  1,
                                    3, 5, 7, 9, 7, 9, 1, 1, 1, 1, 1, 5, 9, 13, 17, 11, 15};
    v8_layout_find_bytecode_sizes(&image->layout, sizes, sizeof sizes);
    image->script = make_script(image);
    image->outer = make_function(image, "outer", 2, 3);
    image->inner = make_function(image, "größe", 10, 80);
    image->anonymous = make_function(image, "", 20, 0);
    image->includes = make_function(image, "includes", 0, 0);
    image->exported = make_function(image, "0", 0, 0);
    *v8_image_field(image, image->exported.shared, image->layout.shared_script) = image->script;
    image->baseline = make_code(image, image->layout.baseline_kind, image->inner.bytecode,
                                array_of(image, OTHER, 16, "\10\10\10\10\10", 5, 1));
    image->optimised = make_optimised(image);
    image->regexp = make_code(image, image->layout.regexp_kind, 0, 0);
}

static size_t read_image(void *context, uint64_t address, void *bytes, size_t count) {
    V8Image *image = context;
    const uint64_t offset = address - V8_IMAGE_BASE;
    image->reads++;
    if (offset >= V8_IMAGE_BYTES) return 0;
    count = MIN(count, V8_IMAGE_BYTES - offset);
    memcpy(bytes, image->bytes + offset, count);
    return count;
}

/* This program's symbols are read once. */
static void take_own_space(V8Image *image) {
    static Modules *modules;
    static Space *space;
    if (!modules) {
        space = space_create(modules = modules_create(), getpid());
        g_assert_true(space_reload(space, getpid()));
        space_map(space,
                  &(Mapping){V8_IMAGE_BASE, V8_IMAGE_BASE + V8_IMAGE_BYTES, .protection = PROT_READ | PROT_EXEC});
    }
    image->modules = modules;
    image->space = space;
}

V8Image *v8_image_create(int version) {
    static const int versions[V8_IMAGE_VERSIONS][2] = {{10, 2}, {11, 3}, {12, 4}, {13, 6}, {14, 1}, {14, 6}};
    V8Image *image = g_new0(V8Image, 1);
    g_autoptr(GHashTable) constants = v8_image_constants(versions[version][0], versions[version][1]);
    g_autofree char *problem = NULL;
    g_assert_true(v8_layout_from(constants, &image->layout, &problem));
    image->maps = g_hash_table_new(NULL, NULL);
    fill(image);
    take_own_space(image);
    image->process = (RuntimeProcess){.pid = 1, .modules = image->modules, .memory = {read_image, image}};
    image->binary = v8_binary_create(space_code(image->space, (uintptr_t)image_main).module, &image->layout);
    image->state = v8_runtime.attach(image->binary, &image->process);
    v8_image_restart(image);
    return image;
}

void v8_image_destroy(V8Image *image) {
    v8_runtime.detach(image->state);
    v8_runtime.forget(image->binary);
    g_hash_table_unref(image->maps);
    g_free(image);
}

static void push(V8Image *image, uint64_t word) {
    const uint64_t top = registers_stack_pointer(&image->registers) - sizeof word;
    image->stack[(top - STACK_BASE) / sizeof word] = word;
    register_set(&image->registers, register_roles.stack_pointer, top);
}

void v8_image_restart(V8Image *image) {
    image->registers = (Registers){.pc = (uintptr_t)image_main};
    image->walk = (StackWalk){.tid = image->process.pid};
    register_set(&image->registers, register_roles.stack_pointer, STACK_BASE + sizeof image->stack);
    register_set(&image->registers, register_roles.frame_pointer, 0);
}

void v8_image_call(V8Image *image, uint64_t address) {
    push(image, image->registers.pc + 1);
    image->registers.pc = address;
}

void v8_image_frame(V8Image *image, const uint64_t *words, size_t count) {
    push(image, image->registers.general[register_roles.frame_pointer]);
    register_set(&image->registers, register_roles.frame_pointer, registers_stack_pointer(&image->registers));
    for (size_t i = 0; i < count; i++) push(image, words[i]);
}

/* The script stands in for a context. */
void v8_image_interpret(V8Image *image, const ImageFunction *function, int bytecode_offset) {
    v8_image_call(image, (uintptr_t)image_interpreter);
    V8_IMAGE_FRAME(image, image->script, function->closure, 1, function->bytecode,
                   SMI(image->layout.bytecode_start - 1 + bytecode_offset), function->feedback);
}

void v8_image_run(V8Image *image, const ImageFunction *function, uint64_t address) {
    v8_image_call(image, address);
    V8_IMAGE_FRAME(image, image->script, function->closure, 1, function->bytecode, function->feedback);
}

static void describe(V8Image *image, GString *text, uint64_t address) {
    const CodeAddress code = space_code(image->space, address);
    Symbol function = {0};
    if (code.module && !module_is_generated(code.module)) module_function(code.module, code.offset, &function);
    g_string_append_printf(text, "%s%s", text->len ? " " : "", function.name ?: "?");
    const int line = code.module && module_is_source(code.module) ? module_line(code.module, code.offset)->line : 0;
    if (line) g_string_append_printf(text, ":%d", line);
}

char *v8_image_walk(V8Image *image) {
    const size_t unused = registers_stack_pointer(&image->registers) - STACK_BASE;
    StackWalk *walk = &image->walk;
    *walk = (StackWalk){.tid = walk->tid,
                        .blocked = walk->blocked,
                        .unwinder = unwinder_begin(image->space, &image->registers, (uint8_t *)image->stack + unused,
                                                   sizeof image->stack - unused),
                        .frames = image->frames,
                        .capacity = G_N_ELEMENTS(image->frames)};
    stack_walk_with(&v8_runtime, image->state, walk);
    GString *text = g_string_new("");
    for (size_t i = 0; i < walk->depth; i++) describe(image, text, walk->frames[i]);
    return g_string_free(text, false);
}
