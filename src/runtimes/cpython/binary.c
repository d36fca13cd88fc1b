#include "runtimes/cpython/binary.h"

#include <string.h>

/* The address of a symbol that the file defines, or 0. Most files fail at the search of the names. */
static uint64_t defined_in(const ElfFile *file, const char *table, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, table, &header);
    const Elf_Data *names = section ? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL) : NULL;
    if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, name, strlen(name) + 1)) return 0;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && g_strcmp0(elf_strptr(file->elf, header.sh_link, symbol.st_name), name) == 0)
            return symbol.st_value;
    return 0;
}

/* Before 3.11 no variable holds the version, but each one added functions. */
static int minor_version(const ElfFile *file, const char *table) {
    uint32_t version;
    const uint64_t address = defined_in(file, table, "Py_Version");
    if (address && elf_file_read(file, address, &version, sizeof version) == sizeof version)
        return version >> 24 == 3 ? (int)(version >> 16 & 0xff) : 0;
    if (defined_in(file, table, "Py_NewRef")) return 10;
    if (defined_in(file, table, "PyFrame_GetCode")) return 9;
    return defined_in(file, table, "PyCode_NewWithPosOnlyArgs") ? 8 : 0;
}

/* Returns what kind of Python it is if its layout is unknown, or else NULL. */
static char *find_layout(const ElfFile *file, const char *table, PythonBinary *binary) {
    uint64_t words[DEBUG_OFFSETS_WORDS] = {0};
    if (binary->runtime) elf_file_read(file, binary->runtime, words, sizeof words);
    const uint32_t version = python_table_version(words);
    if (version && python_layout_read(words, &binary->layout)) return NULL;
    if (version) return g_strdup_printf("Python %u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
    if (!defined_in(file, table, "Py_GetVersion")) return g_strdup("a Python without symbols");
    const int minor = minor_version(file, table);
    const PythonLayout *row = python_layout_of(minor);
    if (!minor) return g_strdup("a Python older than 3.8");
    if (!row || !binary->runtime) return g_strdup_printf("a build of Python 3.%d", minor);
    if (defined_in(file, table, "_Py_ForgetReference")) return g_strdup("a Python that traces references");
    binary->layout = *row;
    return NULL;
}

bool python_binary_read(Module *module, PythonBinary *binary, char **problem) {
    const ElfFile *file = module_file(module);
    if (!file) return false;
    GElf_Shdr section;
    const bool has_section = elf_file_section(file, ".PyRuntime", &section);
    const char *table = ".dynsym";
    if (!defined_in(file, table, "_PyEval_EvalFrameDefault") && !defined_in(file, table, "PyEval_EvalFrameEx")) {
        /* A wholly static build exports nothing. */
        if (!has_section && !strstr(basename(module_path(module)), "python")) return false;
        if (!defined_in(file, table = ".symtab", "_PyEval_EvalFrameDefault") && !has_section) return false;
    }
    *binary = (PythonBinary){module, defined_in(file, table, "_PyRuntime") ?: has_section ? section.sh_addr : 0};
    g_autofree char *unknown = find_layout(file, table, binary);
    if (unknown)
        *problem = g_strdup_printf("%s is %s, whose frames cpuwhy cannot read; it knows CPython 3.%d to 3.%d. Only the "
                                   "interpreter's own functions are shown.",
                                   module_path(module), unknown, CPYTHON_OLDEST, CPYTHON_NEWEST);
    return !unknown;
}
