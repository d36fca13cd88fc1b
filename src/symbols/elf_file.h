/* An ELF file, mapped so that it outlasts its name and uses no descriptor. */
#pragma once

#include "base/base.h"

#include <gelf.h>
#include <sys/stat.h>

typedef struct {
    Elf *elf;
    char *path; /* by which it was opened; NULL for one that is only in memory */
    struct stat status;
    GElf_Ehdr header;
    uint8_t *bytes;
    size_t size;
    GArray *segments; /* GElf_Phdr: the loadable ones, as far as the file holds them */
    char *build_id;   /* in hex, or NULL */
    double intact_s;  /* when it was last seen to be */
} ElfFile;

/* NULL for anything but a regular file with an ELF header. */
ElfFile *elf_file_open(const char *path);

/* Takes the bytes, which are from g_malloc. */
ElfFile *elf_file_from_memory(uint8_t *bytes, size_t size);

/* This process's vdso, which is also that of every other of its word size. */
ElfFile *elf_file_open_vdso(void);

void elf_file_close(ElfFile *file);

/* False for NULL, and for a file that has been written over in place, as cp does: reading it could raise SIGBUS. */
bool elf_file_is_intact(const ElfFile *file);

/* Gives back the pages that a long walk has touched. They return from the page cache when needed. */
void elf_file_release_pages(const ElfFile *file);

/* A section that has contents in this file, or NULL. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);

const GElf_Phdr *elf_file_segment_at(const ElfFile *file, uint64_t address);

typedef struct {
    const uint8_t *bytes;
    size_t size;
} FileBytes;

/* Empty past the end. */
static inline FileBytes file_bytes_from(FileBytes all, uint64_t offset) {
    return offset < all.size ? (FileBytes){all.bytes + offset, all.size - offset} : (FileBytes){0};
}

/* From a virtual address to the end of its segment; empty where the file has nothing. */
FileBytes elf_file_bytes_at(const ElfFile *file, uint64_t address);

/* Copies from a virtual address, and returns how many bytes there were. */
size_t elf_file_read(const ElfFile *file, uint64_t address, void *bytes, size_t capacity);

/* Whether it is a program, as opposed to a shared library. */
bool elf_file_is_program(const ElfFile *file);

/* The caller frees it. */
char *build_id_in_hex(const uint8_t *bytes, size_t length);

/* Whether a file's build id, which may be NULL, is the recorded one, which may have been padded with zeroes or cut to
 * 20 bytes. Both are in hex. */
bool build_ids_match(const char *recorded, const char *actual);
