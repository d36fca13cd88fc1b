#include "symbols/symbol_table.h"

#include "symbols/names.h"

#include <string.h>

/* Where a symbol of the wanted kind ends at the latest, or 0 for any other. */
static uint64_t end_of(Elf *elf, const GElf_Sym *symbol, bool functions) {
    const int type = GELF_ST_TYPE(symbol->st_info);
    const uint64_t end = symbol->st_size ? symbol->st_value + symbol->st_size : 0;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS) return 0;
    if (!functions) return type == STT_OBJECT ? end : 0;
    const bool is_exported_label = type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_exported_label) return 0;
    if (end && !is_exported_label) return end;
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_EXECINSTR)) return 0;
    return end ?: section.sh_addr + section.sh_size;
}

static uint64_t address_in(const ElfFile *file, const char *section_name, const char *name) {
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(elf_file_section(file, section_name, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && !g_strcmp0(elf_strptr(file->elf, header.sh_link, symbol.st_name), name))
            return symbol.st_value;
    return 0;
}

uint64_t symbol_table_address(const ElfFile *file, const char *name) {
    return address_in(file, ".dynsym", name) ?: address_in(file, ".symtab", name);
}

static bool add_symbols(GArray *table, const ElfFile *file, const char *section_name, bool functions) {
    GElf_Shdr header;
    Elf_Data *symbols = file ? elf_getdata(elf_file_section(file, section_name, &header), NULL) : NULL;
    if (!symbols) return false;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        /* What follows a dynamic symbol is most often a function whose own symbol was stripped. */
        if (!symbol.st_size && header.sh_type == SHT_DYNSYM) continue;
        SymbolEntry entry = {.range = {symbol.st_value, end_of(file->elf, &symbol, functions)},
                             .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                             .is_sized = symbol.st_size > 0};
        if (entry.range.end <= entry.range.start || !symbol.st_name) continue;
        entry.name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (entry.name) g_array_append_val(table, entry);
    }
    return true;
}

/* The public name has the fewest underscores before it, and is the shortest: free, not __libc_free or cfree. */
static bool is_better_alias(const SymbolEntry *a, const SymbolEntry *b) {
    if (a->is_sized != b->is_sized) return a->is_sized;
    const size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores) return a_underscores < b_underscores;
    if (a->is_local != b->is_local) return b->is_local;
    return strcspn(a->name, "@") < strcspn(b->name, "@");
}

/* Drops aliases, and labels inside a function. */
static void remove_overlaps(GArray *table) {
    SymbolEntry *entries = (SymbolEntry *)table->data;
    guint kept = 0;
    for (guint i = 0; i < table->len; i++) {
        const SymbolEntry *entry = &entries[i];
        SymbolEntry *last = kept ? &entries[kept - 1] : NULL;
        if (last && last->range.start == entry->range.start) {
            if (is_better_alias(entry, last)) *last = *entry;
        } else if (!last || !last->is_sized || entry->range.start >= last->range.end ||
                   (entry->is_sized && entry->range.end > last->range.end)) {
            if (last) last->range.end = MIN(last->range.end, entry->range.start);
            entries[kept++] = *entry;
        }
    }
    g_array_set_size(table, kept);
}

GArray *symbol_table_read(const ElfFile *file, const ElfFile *debug_file, bool functions) {
    GArray *table = g_array_new(false, false, sizeof(SymbolEntry));
    if (!add_symbols(table, file, ".symtab", functions)) add_symbols(table, debug_file, ".symtab", functions);
    add_symbols(table, file, ".dynsym", functions);
    ranges_sort(table);
    remove_overlaps(table);
    elf_file_release_pages(file);
    return table;
}

const char *symbol_entry_name(SymbolEntry *entry) {
    return entry->readable = entry->readable ?: readable_name(entry->name);
}
