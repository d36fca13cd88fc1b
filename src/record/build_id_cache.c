#include "record/build_id_cache.h"

#include "symbols/debug_file.h"

#include <errno.h>
#include <unistd.h>

#define LARGEST_KEPT_BYTES (512 * MIB)

static bool is_the_systems(Module *module) {
    static const char *const directories[] = {"/usr/", "/bin/", "/sbin/", "/lib", "/snap/", "/nix/"};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
        if (g_str_has_prefix(module_path(module), directories[i])) return true;
    return module_is_runtime(module);
}

/* The cache is .build-id/ab/cdef/elf, where cdef is a link to ../../PATH/abcdef. */
static bool make_room(const char *path, Module *module) {
    g_autofree char *link = g_path_get_dirname(path), *links = g_path_get_dirname(link);
    g_autofree char *target = g_build_filename("../..", module_path(module), module_build_id(module), NULL);
    g_autofree char *directory = g_canonicalize_filename(target, links);
    return g_mkdir_with_parents(links, 0700) == 0 && g_mkdir_with_parents(directory, 0700) == 0 &&
           (symlink(target, link) == 0 || errno == EEXIST);
}

/* A hard link would be cheaper, but cp writes through one. */
void build_cache_keep(Module *module) {
    const char *build_id = module_build_id(module);
    if (!build_id || is_the_systems(module)) return;
    g_autofree char *path = debug_file_cache_path(build_id, "elf");
    ElfFile *file = access(path, F_OK) == 0 ? NULL : elf_file_open(module_path(module));
    if (file && file->size <= LARGEST_KEPT_BYTES && g_strcmp0(file->build_id, build_id) == 0 && make_room(path, module))
        g_file_set_contents_full(path, (const char *)file->bytes, (gssize)file->size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
    elf_file_close(file);
}
