#include "symbols/plt.h"

#include "symbols/idioms.h"

static bool read_relocation(const ElfFile *file, const char *section_name, uint64_t slot, Stub *stub) {
    GElf_Shdr header, symbols_header;
    Elf_Data *relocations = elf_getdata(elf_file_section(file, section_name, &header), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        if (relocation.r_offset != slot) continue;
        Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &symbols_header), NULL);
        GElf_Sym symbol;
        if (GELF_R_SYM(relocation.r_info) && gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
            stub->symbol = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
        stub->resolver = relocation.r_addend;
        return true;
    }
    return false;
}

/* Linkers order stubs and relocations as they please. What ties the two is the slot through which the stub jumps. */
bool plt_find(const ElfFile *file, uint64_t address, Stub *stub) {
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        GElf_Shdr header;
        if (!elf_file_section(file, sections[i], &header) || address - header.sh_addr >= header.sh_size) continue;
        const uint64_t size = stub_bytes(file, header.sh_addr);
        const uint64_t start = address - (address - header.sh_addr) % size;
        const uint64_t slot = stub_slot(file, start);
        *stub = (Stub){.range = {start, start + size}};
        return slot &&
               (read_relocation(file, ".rela.plt", slot, stub) || read_relocation(file, ".rela.dyn", slot, stub));
    }
    return false;
}
