#include "symbols/elf_file.h"

#include "linux/clock.h"
#include "linux/maps.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

char *build_id_in_hex(const uint8_t *bytes, size_t length) {
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < length; i++) g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

bool build_ids_match(const char *recorded, const char *actual) {
    enum { RECORDED_DIGITS = 40 };
    if (!actual) return false;
    if (strlen(recorded) != RECORDED_DIGITS) return g_str_equal(recorded, actual);
    const size_t digits = strnlen(actual, RECORDED_DIGITS);
    return strncmp(recorded, actual, digits) == 0 && digits + strspn(recorded + digits, "0") == RECORDED_DIGITS;
}

static bool read_headers(ElfFile *file) {
    file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    if (!file->bytes || !gelf_getehdr(file->elf, &file->header)) return false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset > file->size) continue;
        segment.p_filesz = MIN(segment.p_filesz, file->size - segment.p_offset);
        g_array_append_val(file->segments, segment);
    }
    const void *id;
    const ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);
    if (length > 0) file->build_id = build_id_in_hex(id, length);
    return true;
}

static ElfFile *with_headers(ElfFile *file) {
    if (read_headers(file)) return file;
    elf_file_close(file);
    return NULL;
}

ElfFile *elf_file_open(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return NULL;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return NULL;
    ElfFile *file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    fstat(descriptor, &file->status);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(descriptor);
    file->bytes = (uint8_t *)elf_rawfile(file->elf, &file->size);
    return with_headers(file);
}

ElfFile *elf_file_from_memory(uint8_t *bytes, size_t size) {
    ElfFile *file = g_new0(ElfFile, 1);
    file->size = size;
    file->bytes = bytes;
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)file->bytes, file->size);
    return with_headers(file);
}

ElfFile *elf_file_open_vdso(void) {
    g_autoptr(GArray) mappings = maps_read(getpid());
    const Mapping *vdso = maps_find(mappings, getauxval(AT_SYSINFO_EHDR));
    const size_t size = vdso ? vdso->end - vdso->start : 0;
    return vdso ? elf_file_from_memory(g_memdup2((const void *)vdso->start, size), size) : NULL;
}

void elf_file_close(ElfFile *file) {
    if (!file) return;
    elf_end(file->elf);
    if (!file->path) g_free(file->bytes);
    g_array_unref(file->segments);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

static bool is_unchanged(const ElfFile *file) {
    const struct stat *then = &file->status;
    struct stat now;
    if (stat(file->path, &now) == 0 && now.st_ino == then->st_ino && now.st_dev == then->st_dev)
        return now.st_size == then->st_size && memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) == 0;
    /* It has lost its name, but the kernel can still say whether its last page exists. */
    uint8_t *last_page = file->bytes + (file->size - 1) / getpagesize() * getpagesize();
    return madvise(last_page, 1, MADV_POPULATE_READ) == 0 || errno != EFAULT;
}

/* Addresses are named in bursts, and a system call for each would take most of the time. */
bool elf_file_is_intact(const ElfFile *file) {
    const double burst_s = 0.001, now = now_s();
    if (!file || !file->path || now - file->intact_s < burst_s) return file != NULL;
    if (!is_unchanged(file)) return false;
    ((ElfFile *)file)->intact_s = now;
    return true;
}

void elf_file_release_pages(const ElfFile *file) {
    if (file->path) madvise(file->bytes, file->size, MADV_DONTNEED);
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0) return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

const GElf_Phdr *elf_file_segment_at(const ElfFile *file, uint64_t address) {
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_memsz) return segment;
    }
    return NULL;
}

FileBytes elf_file_bytes_at(const ElfFile *file, uint64_t address) {
    const GElf_Phdr *segment = elf_file_segment_at(file, address);
    if (!segment) return (FileBytes){0};
    return file_bytes_from((FileBytes){file->bytes + segment->p_offset, segment->p_filesz}, address - segment->p_vaddr);
}

size_t elf_file_read(const ElfFile *file, uint64_t address, void *bytes, size_t capacity) {
    const FileBytes rest = elf_file_bytes_at(file, address);
    const size_t length = MIN(capacity, rest.size);
    if (length) memcpy(bytes, rest.bytes, length);
    return length;
}

/* Older linkers do not flag a PIE, and libc names an interpreter too: what a program lacks is a library's name. */
bool elf_file_is_program(const ElfFile *file) {
    if (file->header.e_type == ET_EXEC) return true;
    GElf_Shdr header;
    Elf_Data *dynamic = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    bool has_library_name = false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++) {
        if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE) return true;
        has_library_name |= entry.d_tag == DT_SONAME;
    }
    return !has_library_name && elf_file_section(file, ".interp", &header);
}
