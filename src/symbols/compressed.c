#include "symbols/compressed.h"

#include <lzma.h>
#include <string.h>
#include <zstd.h>

#define MOST_SYMBOL_BYTES (256 * MIB)
#define MOST_EXPANDED_BYTES (4096 * MIB)

enum { COMPRESSED_BY_ZSTD = 2, SECTION_ALIGNMENT = 16 }; /* glibc 2.36 lacks ELFCOMPRESS_ZSTD */

static FileBytes contents_of(const ElfFile *file, const GElf_Shdr *header) {
    const FileBytes rest = file_bytes_from((FileBytes){file->bytes, file->size}, header->sh_offset);
    return header->sh_size <= rest.size ? (FileBytes){rest.bytes, header->sh_size} : (FileBytes){0};
}

ElfFile *compressed_symbols_open(const ElfFile *file) {
    GElf_Shdr header;
    const FileBytes packed =
        elf_file_section(file, ".gnu_debugdata", &header) ? contents_of(file, &header) : (FileBytes){0};
    for (size_t room = 16 * packed.size; room && room <= MOST_SYMBOL_BYTES; room *= 2) {
        g_autofree uint8_t *bytes = g_malloc(room);
        uint64_t memory_limit = MOST_SYMBOL_BYTES;
        size_t taken = 0, size = 0;
        const lzma_ret result =
            lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.bytes, &taken, packed.size, bytes, &size, room);
        if (result == LZMA_OK) return elf_file_from_memory(g_realloc(g_steal_pointer(&bytes), size), size);
        if (result != LZMA_BUF_ERROR) break;
    }
    return NULL;
}

/* The frames of a zstd section, and the size that they expand to; empty for any other. */
static FileBytes zstd_frames(const ElfFile *file, Elf_Scn *section, uint64_t *size) {
    GElf_Shdr header;
    Elf64_Chdr start;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED)) return (FileBytes){0};
    const FileBytes contents = contents_of(file, &header);
    if (contents.size <= sizeof start) return (FileBytes){0};
    memcpy(&start, contents.bytes, sizeof start);
    *size = MIN(start.ch_size, MOST_EXPANDED_BYTES);
    return start.ch_type == COMPRESSED_BY_ZSTD ? file_bytes_from(contents, sizeof start) : (FileBytes){0};
}

static uint64_t aligned(uint64_t size) {
    return size + -size % SECTION_ALIGNMENT;
}

static bool expand_into(const ElfFile *file, uint8_t *copy) {
    uint64_t end = aligned(file->size), size;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const FileBytes frames = zstd_frames(file, section, &size);
        if (!frames.size) continue;
        const uint64_t place = file->header.e_shoff + elf_ndxscn(section) * sizeof(Elf64_Shdr);
        if (place > file->size - sizeof(Elf64_Shdr) ||
            ZSTD_decompress(copy + end, size, frames.bytes, frames.size) != size)
            return false;
        Elf64_Shdr header = *elf64_getshdr(section);
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        header.sh_offset = end;
        header.sh_size = size;
        header.sh_addralign = 1;
        memcpy(copy + place, &header, sizeof header);
        end += aligned(size);
    }
    return true;
}

ElfFile *compressed_sections_expand(const ElfFile *file) {
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->header.e_ident[EI_DATA] != ELFDATA2LSB) return NULL;
    uint64_t added = 0, size;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (zstd_frames(file, section, &size).size) added += aligned(size);
    const uint64_t total = aligned(file->size) + added;
    g_autofree uint8_t *copy = added && added <= MOST_EXPANDED_BYTES ? g_try_malloc0(total) : NULL;
    if (!copy) return NULL;
    memcpy(copy, file->bytes, file->size);
    const bool whole = expand_into(file, copy);
    elf_file_release_pages(file);
    return whole ? elf_file_from_memory(g_steal_pointer(&copy), total) : NULL;
}
