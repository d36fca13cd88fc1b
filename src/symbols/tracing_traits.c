/* What a binary's names and strings say of how it would take to being traced. */
#include "symbols/module.h"

#include <string.h>

#define MOST_CONSTANT_BYTES (4 * MIB) /* of those that are searched; a larger binary takes too long */

static bool section_holds(const ElfFile *file, const char *section, const char *bytes, size_t count, size_t most) {
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);
    return data && data->d_buf && data->d_size <= most && memmem(data->d_buf, data->d_size, bytes, count);
}

/* The linker may store a name as the tail of a longer one, but seldom does. Only a static program's own table tells
 * more than the dynamic one. */
static bool has_name(const ElfFile *file, const char *name) {
    g_autofree char *between = g_strconcat(" ", name, NULL);
    const size_t count = strlen(between) + 1;
    *between = '\0';
    GElf_Shdr header;
    return section_holds(file, elf_file_section(file, ".dynstr", &header) && header.sh_size > 1 ? ".dynstr" : ".strtab",
                         between, count, SIZE_MAX);
}

static bool is_sanitized(const ElfFile *file) {
    static const char *const entry_points[] = {"__asan_init", "__hwasan_init", "__lsan_init"};
    for (size_t i = 0; i < G_N_ELEMENTS(entry_points); i++)
        for (const char *const *table = (const char *[]){".dynstr", ".strtab", NULL}; *table; table++)
            if (section_holds(file, *table, entry_points[i], strlen(entry_points[i]) + 1, SIZE_MAX)) return true;
    return false;
}

static unsigned traits_of(const ElfFile *file) {
    const bool looks = elf_file_is_program(file) &&
                       section_holds(file, ".rodata", "TracerPid", strlen("TracerPid"), MOST_CONSTANT_BYTES);
    return (is_sanitized(file) ? TRAIT_SANITIZED : 0) | (has_name(file, "ptrace") ? TRAIT_TRACES : 0) |
           (looks ? TRAIT_LOOKS_FOR_TRACER : 0);
}

unsigned module_tracing_traits(Module *module) {
    if (!module->knows_traits && elf_file_is_intact(module->file)) {
        module->tracing_traits = traits_of(module->file);
        elf_file_release_pages(module->file);
    }
    module->knows_traits = true;
    return module->tracing_traits;
}
