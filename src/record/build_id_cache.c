#include "record/build_id_cache.h"

#include "symbols/debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_KEPT_BYTES (512 * MIB)
#define MOST_KEPT_BYTES (1024 * MIB)
#define MARKS ".cpuwhy" /* an empty file for each copy that is cpuwhy's own, dated when it was last recorded */

typedef struct {
    const char *build_id;
    double used_s;
    int64_t bytes;
} Copy;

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

/* With a build id of "", their folder. */
static char *mark_path(const char *build_id) {
    g_autofree char *root = debug_file_cache_root();
    return g_build_filename(root, MARKS, build_id, NULL);
}

static bool mark(const char *build_id) {
    g_autofree char *folder = mark_path(""), *path = mark_path(build_id);
    return g_mkdir_with_parents(folder, 0700) == 0 && g_file_set_contents(path, "", 0, NULL);
}

/* perf puts files of its own beside a copy that it has recorded too, and then relies on that copy. */
static bool is_alone(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    return entries && g_dir_read_name(entries) && !g_dir_read_name(entries);
}

static void remove_empty_folders(char *folder) {
    g_autofree char *root = debug_file_cache_root(), *true_root = realpath(root, NULL);
    while (true_root && strlen(folder) > strlen(true_root) && rmdir(folder) == 0) *strrchr(folder, '/') = '\0';
}

static void evict(const char *build_id) {
    g_autofree char *path = debug_file_cache_path(build_id, "elf"), *marked = mark_path(build_id);
    g_autofree char *link = g_path_get_dirname(path), *folder = realpath(link, NULL);
    if (folder && is_alone(folder) && unlink(path) == 0) {
        unlink(link);
        remove_empty_folders(folder);
    }
    unlink(marked);
}

static Copy copy_of(const char *build_id) {
    g_autofree char *path = debug_file_cache_path(build_id, "elf"), *marked = mark_path(build_id);
    struct stat file, use;
    if (stat(path, &file) != 0 || stat(marked, &use) != 0) return (Copy){build_id};
    return (Copy){build_id, use.st_mtim.tv_sec + use.st_mtim.tv_nsec * 1e-9, file.st_size};
}

static int last_used_first(const void *a, const void *b) {
    return larger_first(((const Copy *)a)->used_s, ((const Copy *)b)->used_s);
}

static void evict_beyond(int64_t room) {
    g_autofree char *folder = mark_path("");
    g_autoptr(GDir) marks = g_dir_open(folder, 0, NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(KIB);
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(Copy));
    for (const char *name; marks && (name = g_dir_read_name(marks));) {
        const Copy copy = copy_of(g_string_chunk_insert(names, name));
        g_array_append_val(copies, copy);
    }
    g_array_sort(copies, last_used_first);
    for (guint i = 0; i < copies->len; i++) {
        const Copy *copy = &g_array_index(copies, Copy, i);
        if ((room -= copy->bytes) < 0 || !copy->bytes) evict(copy->build_id);
    }
}

/* A hard link would be cheaper, but cp writes through one. */
static void add_copy(const char *path, Module *module, const ElfFile *file) {
    evict_beyond(MOST_KEPT_BYTES - (int64_t)file->size);
    if (make_room(path, module) && mark(file->build_id))
        g_file_set_contents_full(path, (const char *)file->bytes, (gssize)file->size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

void build_cache_keep(Module *module) {
    const char *build_id = module_build_id(module);
    if (!build_id || is_the_systems(module)) return;
    g_autofree char *path = debug_file_cache_path(build_id, "elf"), *marked = mark_path(build_id);
    utimensat(AT_FDCWD, marked, NULL, 0);
    ElfFile *file = access(path, F_OK) == 0 ? NULL : elf_file_open(module_path(module));
    if (file && file->size <= LARGEST_KEPT_BYTES && g_strcmp0(file->build_id, build_id) == 0)
        add_copy(path, module, file);
    elf_file_close(file);
}
