#include "runtimes/cpython/builtins.h"

#include <string.h>

enum { WORD = 8, MOST_DATA_BYTES = 32 * MIB, MOST_NAME_BYTES = 96, MOST_ENTRIES = 1024, MOST_OBJECT_BYTES = 1 << 16 };

/* In words from the name, in a PyTypeObject, a PyModuleDef and a PyType_Spec. */
enum {
    TYPE_NUMBER = 9,
    TYPE_SEQUENCE = 10,
    TYPE_MAPPING = 11,
    TYPE_FLAGS = 18,
    TYPE_METHODS = 26,
    MODULE_METHODS = 3,
    SPEC_SLOTS = 3
};
enum { SLOT_METHODS = 64, LAST_SLOT = 127 };

static const struct {
    const char *name; /* "" for what calling the type does */
    int slot;         /* its number in a PyType_Spec */
    int table, word;  /* its place in a PyTypeObject, or in a table to which that points */
} operators[] = {
    {"__add__", 7, TYPE_NUMBER, 0},
    {"__sub__", 36, TYPE_NUMBER, 1},
    {"__mul__", 29, TYPE_NUMBER, 2},
    {"__mod__", 34, TYPE_NUMBER, 3},
    {"__pow__", 33, TYPE_NUMBER, 5},
    {"__floordiv__", 12, TYPE_NUMBER, 29},
    {"__truediv__", 37, TYPE_NUMBER, 30},
    {"__add__", 40, TYPE_SEQUENCE, 1},
    {"__mul__", 46, TYPE_SEQUENCE, 2},
    {"__getitem__", 44, TYPE_SEQUENCE, 3},
    {"__setitem__", 39, TYPE_SEQUENCE, 5},
    {"__contains__", 41, TYPE_SEQUENCE, 7},
    {"__iadd__", 42, TYPE_SEQUENCE, 8},
    {"__getitem__", 5, TYPE_MAPPING, 1},
    {"__setitem__", 3, TYPE_MAPPING, 2},
    {"__repr__", 66, 0, 8},
    {"__next__", 63, 0, 25},
    {"", 60, 0, 34},
    {"", 65, 0, 36},
    {"", 0, 0, 47},
};

/* The file's writable data, as it would be if loaded at the addresses that it names. */
typedef struct {
    const ElfFile *file;
    uint64_t start, size;
    uint64_t *words;
    GHashTable *names;
} Data;

static uint64_t word_at(const Data *data, uint64_t address, int index) {
    const uint64_t offset = address + (int64_t)index * WORD - data->start;
    return address && offset < data->size && offset % WORD == 0 ? data->words[offset / WORD] : 0;
}

static void relocate(Data *data) {
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(elf_file_section(data->file, ".dynsym", &header), NULL);
    Elf_Data *relocations = elf_getdata(elf_file_section(data->file, ".rela.dyn", &header), NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(relocations, i, &entry); i++) {
        GElf_Sym symbol = {0};
        if (GELF_R_SYM(entry.r_info)) gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol);
        const uint64_t offset = entry.r_offset - data->start;
        if (offset < data->size) data->words[offset / WORD] = symbol.st_value + entry.r_addend;
    }
}

static bool load(Data *data) {
    GElf_Shdr section;
    if (!elf_file_section(data->file, ".data", &section) || section.sh_size > MOST_DATA_BYTES) return false;
    data->start = section.sh_addr / WORD * WORD;
    data->size = section.sh_size / WORD * WORD;
    data->words = g_malloc0(data->size + WORD);
    elf_file_read(data->file, data->start, data->words, data->size);
    relocate(data);
    return true;
}

static bool is_code(const Data *data, uint64_t address) {
    const GElf_Phdr *segment = address ? elf_file_segment_at(data->file, address) : NULL;
    return segment && segment->p_flags & PF_X;
}

static bool read_name(const Data *data, uint64_t address, char name[MOST_NAME_BYTES]) {
    const size_t size = address ? elf_file_read(data->file, address, name, MOST_NAME_BYTES) : 0;
    size_t length = 0;
    while (length < size && (g_ascii_isalnum(name[length]) || name[length] == '_' || name[length] == '.')) length++;
    return length && length < size && !name[length];
}

/* A module in C usually stands behind one in Python, by whose name the user knows it. */
static const char *public_owner(const char *owner) {
    if (g_str_equal(owner, "posix")) return "os";
    if (g_str_equal(owner, "builtins")) return "";
    return owner + (*owner == '_' && !g_str_has_prefix(owner, "_thread"));
}

/* One type's aliases, as acquire and acquire_lock, are one function. What several types share belongs to none. */
static const char *better_name(const char *known, const char *name, size_t owner_length) {
    if (!known || strncmp(known, name, owner_length) != 0 || strchr(known + owner_length, '.')) return NULL;
    return strlen(name) < strlen(known) ? name : known;
}

static void add(const Data *data, uint64_t function, const char *owner, const char *member) {
    if (!is_code(data, function)) return;
    owner = public_owner(owner);
    g_autofree char *joined = g_strconcat(owner, *owner && *member ? "." : "", member, NULL);
    const char *name = g_intern_string(joined);
    void *known;
    if (g_hash_table_lookup_extended(data->names, GSIZE_TO_POINTER(function), NULL, &known) && known != name)
        name = *owner && *member ? better_name(known, name, strlen(owner) + 1) : NULL;
    g_hash_table_insert(data->names, GSIZE_TO_POINTER(function), (void *)name);
}

/* A PyMethodDef is a name, a function, flags and a text. */
static void add_methods(const Data *data, uint64_t table, const char *owner) {
    enum { MOST_FLAGS = 0x3ff };
    char name[MOST_NAME_BYTES];
    for (int i = 0; i < 4 * MOST_ENTRIES && word_at(data, table, i + 2) - 1 < MOST_FLAGS &&
                    read_name(data, word_at(data, table, i), name);
         i += 4)
        add(data, word_at(data, table, i + 1), owner, name);
}

static void add_slots(const Data *data, uint64_t slots, const char *owner) {
    for (int i = 0; i < 2 * LAST_SLOT && word_at(data, slots, i) - 1 < LAST_SLOT; i += 2) {
        const int slot = word_at(data, slots, i);
        if (slot == SLOT_METHODS) add_methods(data, word_at(data, slots, i + 1), owner);
        for (size_t k = 0; k < G_N_ELEMENTS(operators); k++)
            if (operators[k].slot == slot) add(data, word_at(data, slots, i + 1), owner, operators[k].name);
    }
}

static void add_type(const Data *data, uint64_t at, const char *owner) {
    add_methods(data, word_at(data, at, TYPE_METHODS), owner);
    for (size_t k = 0; k < G_N_ELEMENTS(operators); k++) {
        const uint64_t table = operators[k].table ? word_at(data, at, operators[k].table) : at;
        add(data, word_at(data, table, operators[k].word), owner, operators[k].name);
    }
}

/* After a PyTypeObject's name come the sizes of an object and of an item, a destructor, and an offset. */
static bool is_type(const Data *data, uint64_t at) {
    const uint64_t destructor = word_at(data, at, 3);
    return !word_at(data, at, -1) && word_at(data, at, 1) - 16 < MOST_OBJECT_BYTES && word_at(data, at, 2) <= 64 &&
           (!destructor || is_code(data, destructor)) && word_at(data, at, 4) < MOST_OBJECT_BYTES &&
           !word_at(data, at, 5) && word_at(data, at, TYPE_FLAGS) <= UINT32_MAX;
}

/* After a PyType_Spec's come both sizes in one word, and flags. */
static bool is_spec(const Data *data, uint64_t at) {
    return (uint32_t)word_at(data, at, 1) < MOST_OBJECT_BYTES && word_at(data, at, 2) <= UINT32_MAX &&
           word_at(data, word_at(data, at, SPEC_SLOTS), 0) - 1 < LAST_SLOT;
}

/* After a PyModuleDef's come a text, and the size of its state or -1. */
static bool is_module(const Data *data, uint64_t at) {
    return !word_at(data, at, -1) && word_at(data, at, 2) + 1 < MOST_OBJECT_BYTES &&
           word_at(data, word_at(data, at, MODULE_METHODS), 0) > LAST_SLOT;
}

/* Nothing lists these structures, so each word is tried as the name of one. */
static void try_word(const Data *data, uint64_t at) {
    const bool type = is_type(data, at), spec = is_spec(data, at), module = is_module(data, at);
    char name[MOST_NAME_BYTES];
    if (!(type || spec || module) || !read_name(data, word_at(data, at, 0), name)) return;
    if (type) add_type(data, at, name);
    if (spec) add_slots(data, word_at(data, at, SPEC_SLOTS), name);
    if (module) add_methods(data, word_at(data, at, MODULE_METHODS), name);
}

GHashTable *python_builtins_read(const ElfFile *file) {
    Data data = {file, .names = g_hash_table_new(NULL, NULL)};
    if (!file || !load(&data)) return data.names;
    for (uint64_t offset = 0; offset < data.size; offset += WORD)
        if (data.words[offset / WORD] > UINT8_MAX) try_word(&data, data.start + offset);
    g_free(data.words);
    elf_file_release_pages(file);
    return data.names;
}
