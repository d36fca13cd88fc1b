#include "runtimes/bash/binary.h"

#include "symbols/idioms.h"
#include "symbols/symbol_table.h"

#include <string.h>

#define FNV_OFFSET_BASIS 2166136261U

enum { MOST_SCANNED_BYTES = 1024 };

typedef struct {
    const char *version;
    size_t array_head;
    uint32_t hash_seed;
} Layout;

static const Layout layouts[] = {
    {"4.4", 24, 0},
    {"5.0", 32, FNV_OFFSET_BASIS},
    {"5.1", 24, FNV_OFFSET_BASIS},
    {"5.2", 16, FNV_OFFSET_BASIS},
    {"5.3", 16, FNV_OFFSET_BASIS},
};

static const struct {
    const char *name;
    size_t field;
} globals[] = {
    [BASH_LINE] = {"line_number"},           [BASH_LAST_SIMPLE] = {"line_number_for_err_trap"},
    [BASH_STREAMS] = {"stream_list"},        [BASH_INPUT_NAME] = {"bash_input", 8},
    [BASH_VARIABLES] = {"global_variables"}, [BASH_CURRENT_COMMAND] = {"currently_executing_command"},
};

/* As in 5.2. The caller frees it. */
static char *read_version(const ElfFile *file) {
    static const char stamp[] = "@(#)Bash version ";
    char number[8] = "";
    const uint8_t *at = memmem(file->bytes, file->size, stamp, strlen(stamp));
    if (at) memcpy(number, at + strlen(stamp), MIN(sizeof number - 1, file->size - (at - file->bytes) - strlen(stamp)));
    const size_t major = strspn(number, "0123456789");
    if (!major || number[major] != '.') return NULL;
    return g_strndup(number, major + 1 + strspn(number + major + 1, "0123456789"));
}

/* It is static, and the only such function that execute_shell_function calls. */
static uint64_t find_call_function(Module *module, const ElfFile *file) {
    Symbol caller, callee;
    if (!module_function(module, symbol_table_address(file, "execute_shell_function"), &caller)) return 0;
    uint64_t target;
    for (uint64_t at = caller.start + 1; at <= caller.start + MIN(caller.size, MOST_SCANNED_BYTES); at++)
        if (follows_call(file, at, &target) && target && module_function(module, target, &callee) &&
            callee.start == target && (!callee.name || g_str_equal(callee.name, "execute_function")))
            return target;
    return 0;
}

static bool find_globals(BashBinary *binary, const ElfFile *file) {
    for (size_t i = 0; i < BASH_GLOBALS; i++) {
        const uint64_t address = symbol_table_address(file, globals[i].name);
        if (!address && i != BASH_CURRENT_COMMAND) return false;
        binary->globals[i] = address + globals[i].field;
    }
    Symbol reader;
    if (!binary->globals[BASH_CURRENT_COMMAND] &&
        module_function(binary->module, symbol_table_address(file, "executing_line_number"), &reader))
        binary->globals[BASH_CURRENT_COMMAND] =
            first_pointer_loaded(file, reader.start, MIN(reader.size, MOST_SCANNED_BYTES));
    return true;
}

static const Layout *layout_for(const char *version) {
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (g_strcmp0(layouts[i].version, version) == 0) return &layouts[i];
    return NULL;
}

static bool exports_interpreter(const ElfFile *file) {
    static const char name[] = "execute_command_internal";
    GElf_Shdr header;
    const Elf_Data *names = elf_getdata(elf_file_section(file, ".dynstr", &header), NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, name, sizeof name) &&
           symbol_table_address(file, name);
}

BashBinary *bash_binary_open(Module *module, char **problem) {
    const ElfFile *file = module_file(module);
    if (!file || !exports_interpreter(file)) return NULL;
    g_autofree char *version = read_version(file);
    const Layout *layout = layout_for(version);
    BashBinary binary = {module};
    if (!layout || !find_globals(&binary, file)) {
        *problem = g_strdup_printf("%s is %sbash %s, whose scripts' lines cpuwhy cannot read; it knows bash %s to %s.",
                                   module_path(module), layout ? "a build of " : "", version ?: "of an unknown version",
                                   layouts[0].version, layouts[G_N_ELEMENTS(layouts) - 1].version);
        return NULL;
    }
    binary.call_function = find_call_function(module, file);
    binary.array_head = layout->array_head;
    binary.hash_seed = layout->hash_seed;
    binary.kinds = g_hash_table_new(NULL, NULL);
    return g_memdup2(&binary, sizeof binary);
}

void bash_binary_close(BashBinary *binary) {
    g_hash_table_unref(binary->kinds);
    g_free(binary);
}

static BashCode read_kind(const BashBinary *binary, uint64_t offset) {
    static const struct {
        const char *name;
        BashCode kind;
    } known[] = {{"execute_command_internal", BASH_EXECUTES},
                 {"reader_loop", BASH_READS},
                 {"parse_and_execute", BASH_PARSES},
                 {"parse_string", BASH_PARSES},
                 {"wait_for", BASH_WAITS},
                 {"copy_command", BASH_COPIES}};
    Symbol function;
    if (module_function(binary->module, offset, &function) && function.start == binary->call_function)
        return BASH_CALLS;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_strcmp0(function.name, known[i].name) == 0) return known[i].kind;
    return !function.name || g_str_has_prefix(function.name, "execute_") ? BASH_PLUMBING : BASH_OTHER;
}

BashCode bash_code_kind(BashBinary *binary, CodeAddress code) {
    void *key = GSIZE_TO_POINTER(code.offset), *kind;
    if (code.module != binary->module) return BASH_OTHER;
    if (!g_hash_table_lookup_extended(binary->kinds, key, NULL, &kind))
        g_hash_table_insert(binary->kinds, key, kind = GUINT_TO_POINTER(read_kind(binary, code.offset)));
    return GPOINTER_TO_UINT(kind);
}
