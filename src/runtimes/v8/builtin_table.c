#include "runtimes/v8/builtin_table.h"

#include "symbols/symbol_table.h"

#include <string.h>

enum { MOST_BUILTINS = 4096, MOST_NAME_BYTES = 128, ACCESSOR_BYTES = 24, MOST_PADDING = 128 };
enum { METADATA_WORDS = 3 }; /* for each builtin, of which the first points to its name */
enum { BLOB_HASH_BYTES = 24, FEWEST_FIELDS = 3, MOST_FIELDS = 8 };

/* What the first `lea rax, [rip + N]` in a function points to, or 0. */
static uint64_t address_taken(const ElfFile *file, const char *function) {
    const uint64_t start = file->header.e_machine == EM_X86_64 ? symbol_table_address(file, function) : 0;
    uint8_t code[ACCESSOR_BYTES + sizeof(int32_t)];
    if (!start || elf_file_read(file, start, code, sizeof code) != sizeof code) return 0;
    const uint8_t *lea = memmem(code, ACCESSOR_BYTES, "\x48\x8d\x05", 3);
    int32_t displacement;
    if (!lea) return 0;
    memcpy(&displacement, lea + 3, sizeof displacement);
    return start + (lea - code) + 3 + sizeof displacement + displacement;
}

/* As they would be once loaded at address 0. */
static void read_pointers(const ElfFile *file, uint64_t address, uint64_t *pointers, size_t count) {
    elf_file_read(file, address, pointers, count * sizeof *pointers);
    GElf_Shdr header;
    Elf_Data *relocations = elf_getdata(elf_file_section(file, ".rela.dyn", &header), NULL);
    GElf_Rela relocation;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        const uint64_t index = (relocation.r_offset - address) / sizeof *pointers;
        if (index < count && GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE) pointers[index] = relocation.r_addend;
    }
}

/* Node 18 reaches each part of the embedded blob through a variable. */
static uint64_t blob_part(const ElfFile *file, const char *accessor) {
    uint64_t address = address_taken(file, accessor);
    const GElf_Phdr *segment = address ? elf_file_segment_at(file, address) : NULL;
    if (segment && segment->p_flags & PF_W) read_pointers(file, address, &address, 1);
    return address;
}

static const char *builtin_name(const ElfFile *file, uint64_t address) {
    char name[sizeof "Builtins_" + MOST_NAME_BYTES] = "Builtins_", *own = name + strlen(name);
    elf_file_read(file, address, own, MOST_NAME_BYTES);
    const size_t length = strspn(own, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    return length && length < MOST_NAME_BYTES && !own[length] ? g_intern_string(name) : NULL;
}

/* Each builtin's description begins with its offset and length, and the builtins follow one another. */
static void add_builtins(GArray *table, const ElfFile *file, uint64_t code, uint64_t descriptions, size_t fields,
                         const uint64_t *metadata) {
    for (uint64_t i = 0, end = 0; i < MOST_BUILTINS; i++) {
        uint32_t place[2] = {0};
        elf_file_read(file, descriptions + i * fields * sizeof *place, place, sizeof place);
        const V8Builtin builtin = {{code + place[0], code + place[0] + place[1]},
                                   builtin_name(file, metadata[i * METADATA_WORDS])};
        if (!builtin.name || !place[1] || place[0] - end > MOST_PADDING) return;
        g_array_append_val(table, builtin);
        end = (uint64_t)place[0] + place[1];
    }
}

GArray *v8_builtin_table_read(const ElfFile *file) {
    GArray *table = g_array_new(false, false, sizeof(V8Builtin));
    GElf_Shdr header;
    if (!file || elf_file_section(file, ".symtab", &header)) return table;
    const uint64_t names = address_taken(file, "_ZN2v88internal8Builtins4nameENS0_7BuiltinE");
    const uint64_t code = blob_part(file, "_ZN2v88internal23DefaultEmbeddedBlobCodeEv");
    const uint64_t data = blob_part(file, "_ZN2v88internal23DefaultEmbeddedBlobDataEv");
    if (!names || !code || !data) return table;
    g_autofree uint64_t *metadata = g_new0(uint64_t, (size_t)MOST_BUILTINS * METADATA_WORDS);
    read_pointers(file, names, metadata, (size_t)MOST_BUILTINS * METADATA_WORDS);
    for (size_t fields = FEWEST_FIELDS; fields <= MOST_FIELDS && table->len < MOST_BUILTINS / 4; fields++)
        add_builtins(g_array_set_size(table, 0), file, code, data + BLOB_HASH_BYTES, fields, metadata);
    return table->len < MOST_BUILTINS / 4 ? g_array_set_size(table, 0) : table;
}
