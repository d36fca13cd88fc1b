#include "symbols/perf_names.h"

#include "symbols/module.h"

#include <libiberty/demangle.h>
#include <string.h>

struct PerfNames {
    GHashTable *modules; /* Module -> a GTree of Alias, by address */
};

typedef struct {
    const char *name; /* inside the mapped file */
    int merit[5];     /* the first that differs decides */
} Alias;

PerfNames *perf_names_create(void) {
    const PerfNames names = {g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref)};
    return g_memdup2(&names, sizeof names);
}

void perf_names_destroy(PerfNames *names) {
    g_hash_table_unref(names->modules);
    g_free(names);
}

static bool is_better(const Alias *alias, const Alias *other) {
    for (size_t i = 0; other && i < G_N_ELEMENTS(alias->merit); i++)
        if (alias->merit[i] != other->merit[i]) return alias->merit[i] > other->merit[i];
    return !other;
}

static bool names_code(const ElfFile *file, const GElf_Sym *symbol) {
    const int type = GELF_ST_TYPE(symbol->st_info);
    GElf_Shdr section;
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) && section.sh_flags & SHF_EXECINSTR;
}

static bool add_aliases(GTree *aliases, const ElfFile *file, const char *section) {
    GElf_Shdr header;
    Elf_Data *symbols = file ? elf_getdata(elf_file_section(file, section, &header), NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const int binding = GELF_ST_BIND(symbol.st_info);
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (!name || !*name || *name == '$' || !names_code(file, &symbol)) continue; /* $x marks code on Arm */
        const Alias alias = {name,
                             {symbol.st_size > 0, binding != STB_WEAK, binding == STB_GLOBAL, -(int)strspn(name, "_"),
                              (int)strlen(name)}};
        if (is_better(&alias, g_tree_lookup(aliases, GSIZE_TO_POINTER(symbol.st_value))))
            g_tree_insert(aliases, GSIZE_TO_POINTER(symbol.st_value), g_memdup2(&alias, sizeof alias));
    }
    return symbols != NULL;
}

static int by_address(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static GTree *aliases_of(PerfNames *names, Module *module) {
    GTree *aliases = g_hash_table_lookup(names->modules, module);
    if (aliases) return aliases;
    g_hash_table_insert(names->modules, module, aliases = g_tree_new_full(by_address, NULL, NULL, g_free));
    if (!add_aliases(aliases, module_file(module), ".symtab"))
        add_aliases(aliases, module_debug_file(module), ".symtab");
    add_aliases(aliases, module_file(module), ".dynsym");
    return aliases;
}

/* A label has no size, and stands for all up to the next symbol. */
static const Alias *label_before(GTree *aliases, uint64_t offset, uint64_t *start) {
    GTreeNode *after = g_tree_upper_bound(aliases, GSIZE_TO_POINTER(offset));
    GTreeNode *node = after ? g_tree_node_previous(after) : NULL;
    const Alias *alias = node ? g_tree_node_value(node) : NULL;
    if (!alias || alias->merit[0]) return NULL;
    *start = GPOINTER_TO_SIZE(g_tree_node_key(node));
    return alias;
}

char *perf_name_of(PerfNames *names, CodeAddress code, uint64_t *start) {
    Symbol function = {0};
    if (code.module) module_function(code.module, code.offset, &function);
    *start = function.start;
    if (!code.module || !module_file(code.module) || (function.name && !function.linker_name))
        return g_strdup(function.linker_name ?: function.name);
    GTree *aliases = aliases_of(names, code.module);
    const Alias *alias =
        function.name ? g_tree_lookup(aliases, GSIZE_TO_POINTER(*start)) : label_before(aliases, code.offset, start);
    const char *name = alias ? alias->name : function.linker_name;
    return name ? cplus_demangle(name, DMGL_AUTO) ?: g_strdup(name) : NULL;
}
