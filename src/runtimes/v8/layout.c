#include "runtimes/v8/layout.h"

#include <string.h>

/* What the v8dbg_ symbols leave out, or give for some versions only. */
// clang-format off
static const V8Layout versions[] = {
    /* V8   shared  byte- Code                      deoptimization regexp flag
                    code                            data           kind   bits */
    {10, 2, 16, 32, 32,   16, 24, 48, 40,  0, 128,  2, 6, 7,       3,     0}, /* Node 18 */
    {11, 3, 16, 32, 32,   16, 24, 48, 56, 32,  40,  2, 6, 7,       3,     0}, /* Node 20 */
    {12, 4, 16, 32, 24,    8, 16, 48, 52, 32,  40,  2, 6, 7,       3,     0}, /* Node 22 */
    {13, 6, 24, 40, 24,    8, 16, 52, 56, 32,  40,  3, 7, 8,       3,     0}, /* Node 24 */
    {14, 1, 24, 40, 24,    8, 16, 52, 56, 32,  40,  3, 7, 8,       3,     2}, /* Node 25 */
    {14, 6, 24, 40, 24,    8, 16, 52, 56, 32,  40,  3, 7, 8,       4,     2}, /* Node 26 */
};
// clang-format on

static const struct {
    const char *name;
    size_t field;
} exported[] = {
    {"type_Map", offsetof(V8Layout, types.map)},
    {"type_SharedFunctionInfo", offsetof(V8Layout, types.shared)},
    {"type_Script", offsetof(V8Layout, types.script)},
    {"type_ScopeInfo", offsetof(V8Layout, types.scope_info)},
    {"type_DebugInfo", offsetof(V8Layout, types.debug_info)},
    {"type_BytecodeArray", offsetof(V8Layout, types.bytecode)},
    {"type_Code", offsetof(V8Layout, types.code)},
    {"class_JSFunction__shared", offsetof(V8Layout, function_shared)},
    {"class_BytecodeArray__data", offsetof(V8Layout, bytecode_start)},
    {"scopeinfo_idx_first_vars", offsetof(V8Layout, scope_locals_index)},
    {"CodeKindBaseline", offsetof(V8Layout, baseline_kind)},
    {"frametype_WasmFrame", offsetof(V8Layout, wasm_frame)},
};

static char *constant_name(const char *symbol) {
    if (g_str_equal(symbol, "_ZN2v88internal7Version6major_E")) return g_strdup("major");
    if (g_str_equal(symbol, "_ZN2v88internal7Version6minor_E")) return g_strdup("minor");
    if (!g_str_has_prefix(symbol, "v8dbg_")) return NULL;
    const char *name = symbol + strlen("v8dbg_"), *type = g_strrstr(name, "__");
    return type ? g_strndup(name, type - name) : g_strdup(name);
}

static bool exports_constants(const ElfFile *file) {
    GElf_Shdr header;
    const Elf_Data *names = elf_getdata(elf_file_section(file, ".dynstr", &header), NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, "v8dbg_SmiTag", strlen("v8dbg_SmiTag"));
}

GHashTable *v8_constants_read(const ElfFile *file) {
    if (!exports_constants(file)) return NULL;
    GHashTable *constants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
        char *name = constant_name(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "");
        int32_t value = 0; /* as it is in .bss */
        if (name) elf_file_read(file, symbol.st_value, &value, sizeof value);
        if (name) g_hash_table_insert(constants, name, GINT_TO_POINTER(value));
    }
    return constants;
}

static int constant(GHashTable *constants, const char *name) {
    return GPOINTER_TO_INT(g_hash_table_lookup(constants, name));
}

static bool take_exported(GHashTable *constants, V8Layout *layout) {
    for (size_t i = 0; i < G_N_ELEMENTS(exported); i++) {
        const int value = constant(constants, exported[i].name);
        if (value <= 0 || value > UINT16_MAX) return false;
        G_STRUCT_MEMBER(int, layout, exported[i].field) = value;
    }
    layout->types.instructions =
        layout->code_stream ? constant(constants, "type_InstructionStream") : layout->types.code;
    return layout->types.instructions > 0;
}

bool v8_layout_from(GHashTable *constants, V8Layout *layout, char **problem) {
    const int major = constant(constants, "major"), minor = constant(constants, "minor");
    const char *why = "is not a version that cpuwhy knows";
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        if (versions[i].major != major || versions[i].minor != minor) continue;
        *layout = versions[i];
        const bool is_compressed = constant(constants, "TaggedSize") != V8_WORD;
        if (!is_compressed && take_exported(constants, layout)) return true;
        why = is_compressed ? "was built with pointer compression" : "was built without part of its v8dbg_ symbols";
    }
    *problem = g_strdup_printf("JavaScript functions are not shown: this program's V8 %d.%d %s. "
                               "Run node with --perf-basic-prof to have their names.",
                               major, minor, why);
    return false;
}

/* Bytecodes::kBytecodeSizes has a row for each width of operand, and no symbol in a stripped file. The first bytecodes,
 * four prefixes and the debugger's breaks, are the same in every version. */
void v8_layout_find_bytecode_sizes(V8Layout *layout, const uint8_t *read_only_data, size_t size) {
    static const uint8_t starts[V8_OPERAND_SCALES][11] = {
        {1, 1, 1, 1, 1, 2, 3, 4, 5, 5, 6}, {1, 1, 1, 1, 1, 3, 5, 7, 9, 7, 9}, {1, 1, 1, 1, 1, 5, 9, 13, 17, 11, 15}};
    const uint8_t *end = read_only_data + size, *first = memmem(read_only_data, size, starts[0], sizeof *starts);
    const uint8_t *second =
        first ? memmem(first, MIN(end - first, V8_MOST_BYTECODES), starts[1], sizeof *starts) : NULL;
    if (!second) return;
    const ptrdiff_t count = second - first;
    if (end - first < V8_OPERAND_SCALES * count || memcmp(second + count, starts[2], sizeof *starts) != 0) return;
    for (int scale = 0; scale < V8_OPERAND_SCALES; scale++)
        memcpy(layout->bytecode_sizes[scale], first + scale * count, count);
}
