#include "profile/build_cache.h"

#include "symbols/debug_file.h"

#include <unistd.h>

#define LARGEST_KEPT_BYTES (512 * MIB)

static bool is_the_systems(Module *module) {
    static const char *const directories[] = {"/usr/", "/bin/", "/sbin/", "/lib", "/snap/", "/nix/"};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
        if (g_str_has_prefix(module_path(module), directories[i])) return true;
    return module_is_runtime(module);
}

/* A hard link would be cheaper, but cp writes through one. */
void build_cache_keep(Module *module) {
    const char *build_id = module_build_id(module);
    if (!build_id || is_the_systems(module)) return;
    g_autofree char *path = debug_file_cache_path(build_id, "elf"), *directory = g_path_get_dirname(path);
    ElfFile *file = access(path, F_OK) == 0 ? NULL : elf_file_open(module_path(module));
    if (file && file->size <= LARGEST_KEPT_BYTES && g_strcmp0(file->build_id, build_id) == 0 &&
        g_mkdir_with_parents(directory, 0700) == 0)
        g_file_set_contents_full(path, (const char *)file->bytes, (gssize)file->size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
    elf_file_close(file);
}
