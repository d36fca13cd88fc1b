#include "linux/libraries.h"

#include <dlfcn.h>
#include <elf.h>
#include <nss.h>

bool is_linked_statically(void) {
    extern const Elf64_Ehdr __ehdr_start; /* this program's own header, by the linker's name for it */
    const Elf64_Phdr *segments = (const void *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
    for (int i = 0; i < __ehdr_start.e_phnum; i++)
        if (segments[i].p_type == PT_INTERP) return false;
    return true;
}

void *library_load(const char *name) {
    return is_linked_statically() ? NULL : dlopen(name, RTLD_LAZY);
}

void libraries_confine(void) {
    static const char *const databases[] = {"passwd", "group", "initgroups"};
    for (size_t i = 0; is_linked_statically() && i < G_N_ELEMENTS(databases); i++)
        __nss_configure_lookup(databases[i], "files");
}
