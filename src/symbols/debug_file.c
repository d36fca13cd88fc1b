/* libdw's dwfl_standard_find_debuginfo makes much the same search, but knows neither a container's root nor perf's
 * cache, and asks debuginfod itself: unannounced, and with the client's 90 s time-out. */
#include "symbols/debug_file.h"

#include "linux/user_folders.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

bool debug_file_has_lines(const ElfFile *file) {
    GElf_Shdr header;
    return elf_file_section(file, ".debug_line", &header) || elf_file_section(file, ".zdebug_line", &header);
}

static uint32_t crc32_of(const ElfFile *file) {
    const uint32_t crc = crc32_z(0, file->bytes, file->size);
    elf_file_release_pages(file);
    return crc;
}

/* A debug file from another build would name the wrong lines. The checksum stands in for a missing build id. */
static ElfFile *open_matching(const char *path, const char *build_id, uint32_t crc) {
    ElfFile *file = elf_file_open(path);
    if (!file) return NULL;
    GElf_Shdr header;
    const bool is_useful = elf_file_section(file, ".symtab", &header) || elf_file_section(file, ".debug_str", &header);
    if (is_useful && (build_id ? g_strcmp0(file->build_id, build_id) == 0 : crc32_of(file) == crc)) return file;
    elf_file_close(file);
    return NULL;
}

static ElfFile *find_by_build_id(const char *root, const char *build_id) {
    if (!build_id) return NULL;
    g_autofree char *path =
        g_strdup_printf("%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", root, build_id, build_id + 2);
    return open_matching(path, build_id, 0);
}

char *debug_file_cache_root(void) {
    g_autofree char *home = home_folder();
    return g_strdup(g_getenv("PERF_BUILDID_DIR")) ?: g_build_filename(home, ".debug", NULL);
}

char *debug_file_cache_path(const char *build_id, const char *kind) {
    g_autofree char *root = debug_file_cache_root();
    return g_strdup_printf("%s/.build-id/%.2s/%s/%s", root, build_id, build_id + strnlen(build_id, 2), kind);
}

static ElfFile *find_in_cache(const char *build_id) {
    g_autofree char *path = build_id ? debug_file_cache_path(build_id, "debug") : NULL;
    return path ? open_matching(path, build_id, 0) : NULL;
}

static ElfFile *find_by_link(const char *root, const ElfFile *file, const char *path) {
    static const char *const around_directory[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_DIRECTORY, ""}};
    GElf_Word crc;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &crc);
    g_autofree char *directory = g_path_get_dirname(path);
    ElfFile *found = NULL;
    for (size_t i = 0; name && !found && i < G_N_ELEMENTS(around_directory); i++) {
        g_autofree char *candidate =
            g_strconcat(root, around_directory[i][0], directory, around_directory[i][1], "/", name, NULL);
        if (g_strcmp0(candidate, file->path) != 0) found = open_matching(candidate, file->build_id, crc);
    }
    return found;
}

ElfFile *debug_file_find(const ElfFile *file, const char *path) {
    if (debug_file_has_lines(file)) return NULL;
    ElfFile *found = find_by_build_id("", file->build_id) ?: find_by_link("", file, path) ?: find_in_cache(file->build_id);
    if (found || !file->path || strcmp(file->path, path) == 0 || !g_str_has_suffix(file->path, path)) return found;
    g_autofree char *container = g_strndup(file->path, strlen(file->path) - strlen(path));
    return find_by_build_id(container, file->build_id) ?: find_by_link(container, file, path);
}

ElfFile *debug_file_find_shared(const ElfFile *debug_file, const char *name, const char *build_id) {
    g_autofree char *real_path = debug_file->path ? realpath(debug_file->path, NULL) : NULL;
    g_autofree char *directory = g_path_get_dirname(real_path ?: "/");
    g_autofree char *path = g_canonicalize_filename(name, directory);
    return open_matching(path, build_id, 0) ?: find_by_build_id("", build_id) ?: debug_file_fetch(build_id);
}

ElfFile *debug_file_fetch(const char *build_id) {
    g_autofree char *path = debuginfod_fetch(build_id, "debuginfo");
    return path ? open_matching(path, build_id, 0) : NULL;
}

ElfFile *debug_file_fetch_code(const char *build_id) {
    g_autofree char *path = debuginfod_fetch(build_id, "executable");
    return path ? elf_file_open(path) : NULL;
}
