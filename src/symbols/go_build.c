#include "symbols/go_build.h"

#include <string.h>

enum { WORD = 8, BUILD_HEADER_BYTES = 32, BUILD_FLAGS = 15, STRINGS_ARE_INLINE = 2, MOST_NAME_BYTES = 256 };

/* Words of the pclntab's header, and of the runtime's moduledata. */
enum { HEADER_NAMES = 4 };
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_BSS = 28, MODULE_FUNCDATA = 38 };
enum { MODULE_WORDS = MODULE_FUNCDATA + GO_FUNCDATA_CANDIDATES };

static FileBytes section_bytes(const ElfFile *file, const char *name, uint64_t *address) {
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header)) return (FileBytes){0};
    const FileBytes rest = elf_file_bytes_at(file, *address = header.sh_addr);
    return (FileBytes){rest.bytes, MIN(rest.size, header.sh_size)};
}

static const char *first_word(FileBytes text) {
    g_autofree char *word = g_strndup((const char *)text.bytes, MIN(text.size, MOST_NAME_BYTES));
    size_t length = 0;
    while (word && g_ascii_isgraph(word[length])) length++;
    if (length) word[length] = '\0';
    return length ? g_intern_string(word) : NULL;
}

/* The header is followed by the version, after its length, and then by lines on the modules. */
static void read_build_info(FileBytes info, GoBuild *build) {
    static const char key[] = "\nmod\t";
    if (info.size <= BUILD_HEADER_BYTES || !(info.bytes[BUILD_FLAGS] & STRINGS_ARE_INLINE)) return;
    const FileBytes version = file_bytes_from(info, BUILD_HEADER_BYTES + 1);
    build->version = first_word((FileBytes){version.bytes, MIN(version.size, info.bytes[BUILD_HEADER_BYTES])});
    const uint8_t *line = memmem(info.bytes, info.size, key, strlen(key));
    if (line) build->main_module = first_word(file_bytes_from(info, line - info.bytes + strlen(key)));
}

static uint64_t word_of(FileBytes bytes, size_t index) {
    uint64_t word = 0;
    if (index < bytes.size / WORD) memcpy(&word, bytes.bytes + index * WORD, WORD);
    return word;
}

static bool is_table(FileBytes table) {
    return table.size >= GO_TABLE_HEADER_BYTES && (*table.bytes == GO_TABLE_1_18 || *table.bytes == GO_TABLE_1_20) &&
           memcmp(table.bytes + 1, "\xff\xff\xff\0\0", 5) == 0 && table.bytes[7] == WORD;
}

/* The C linker merges a position-independent program's table into the other relocated data. */
static uint64_t find_table(const ElfFile *file) {
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        uint64_t address;
        const FileBytes section = section_bytes(file, sections[i], &address);
        for (size_t at = 0; at < section.size; at += WORD)
            if (is_table(file_bytes_from(section, at))) return address + at;
    }
    return 0;
}

static bool read_module_in_place(const ElfFile *file, uint64_t table, uint64_t names, uint64_t *words) {
    static const char *const sections[] = {".go.module", ".noptrdata"};
    for (size_t s = 0; s < G_N_ELEMENTS(sections); s++) {
        uint64_t address;
        const FileBytes section = section_bytes(file, sections[s], &address);
        for (size_t i = 0; i < section.size / WORD; i++) {
            if (word_of(section, i) != table || word_of(section, i + MODULE_NAMES) != names) continue;
            for (size_t w = 0; w < MODULE_WORDS; w++) words[w] = word_of(section, i + w);
            return true;
        }
    }
    return false;
}

/* lld leaves pointers zero in the file, and gives their values in the relocations alone. */
static bool read_module_from_relocations(const ElfFile *file, uint64_t table, uint64_t names, uint64_t *words) {
    enum { PLACE, KIND, ADDEND, FIELDS };
    uint64_t address, module = 0;
    const FileBytes all = section_bytes(file, ".rela.dyn", &address);
    for (size_t i = 0; !module && i < all.size / WORD; i += FIELDS)
        if (word_of(all, i + ADDEND) == table) module = word_of(all, i + PLACE);
    for (size_t i = 0; module && i < all.size / WORD; i += FIELDS) {
        const uint64_t index = (word_of(all, i + PLACE) - module) / WORD;
        if (index < MODULE_WORDS) words[index] = word_of(all, i + ADDEND);
    }
    return words[MODULE_NAMES] == names;
}

static void locate_tables(const ElfFile *file, GoBuild *build) {
    const uint64_t table = find_table(file), names = table + word_of(elf_file_bytes_at(file, table), HEADER_NAMES);
    uint64_t words[MODULE_WORDS] = {0};
    if (!table ||
        !(read_module_in_place(file, table, names, words) || read_module_from_relocations(file, table, names, words)))
        return;
    build->table = table;
    build->text = words[MODULE_TEXT];
    build->bss = (Range){words[MODULE_BSS], words[MODULE_BSS + 1]};
    memcpy(build->funcdata, words + MODULE_FUNCDATA, sizeof build->funcdata);
}

bool go_build_read(const ElfFile *file, GoBuild *build) {
    uint64_t address;
    const FileBytes info = section_bytes(file, ".go.buildinfo", &address);
    *build = (GoBuild){0};
    if (!info.size) return false;
    read_build_info(info, build);
    if (file->header.e_ident[EI_DATA] == ELFDATA2LSB) locate_tables(file, build);
    return true;
}
