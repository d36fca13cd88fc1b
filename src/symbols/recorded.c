#include "symbols/debug_file.h"
#include "symbols/module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CHANGED "has changed since the recording"

enum { BYTES_A_MODULE = 1024, BYTES_A_REGION = 160, BYTES_A_COPY = 8 };

void modules_set_origin(Modules *modules, const RecordedOrigin *origin) {
    modules->origin = origin;
}

uint64_t modules_burden(const Modules *modules) {
    return (uint64_t)modules->all->len * BYTES_A_MODULE + modules->regions_held * BYTES_A_REGION +
           modules->regions_made * BYTES_A_COPY;
}

static bool is_vdso(const Module *module) {
    return g_str_equal(module->path, "[vdso]");
}

static ElfFile *open_by_path(const Module *module) {
    if (is_vdso(module)) return elf_file_open_vdso();
    return *module->path == '/' ? elf_file_open(module->path) : NULL;
}

/* Closes the file if it is of another build. */
static ElfFile *if_of_build(ElfFile *file, const char *build_id) {
    if (file && build_ids_match(build_id, file->build_id)) return file;
    elf_file_close(file);
    return NULL;
}

/* Old versions of perf kept the file where new ones keep its directory. Distributions link it beside its debug file. */
static ElfFile *find_copy(const Module *module, const char *build_id) {
    g_autofree char *cached = debug_file_cache_path(build_id, is_vdso(module) ? "vdso" : "elf");
    g_autofree char *cached_of_old = g_path_get_dirname(cached);
    g_autofree char *linked = g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s", build_id, build_id + 2);
    return if_of_build(elf_file_open(cached), build_id)
               ?: if_of_build(elf_file_open(cached_of_old), build_id)
               ?: if_of_build(elf_file_open(linked), build_id)
               ?: if_of_build(debug_file_fetch_code(build_id), build_id);
}

static bool is_hex(const char *text) {
    return strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}

/* Ids of 8 and 16 bytes are common too, and old files pad them to 20 without saying so. */
static ElfFile *find_padded_copy(const Module *module) {
    static const size_t digits[] = {40, 32, 16};
    ElfFile *file = NULL;
    for (size_t i = 0; !file && is_hex(module->build_id) && i < G_N_ELEMENTS(digits); i++) {
        g_autofree char *build_id = i ? g_strndup(module->build_id, digits[i]) : g_strdup(module->build_id);
        if (!i || (strlen(module->build_id) > digits[i] && build_ids_match(module->build_id, build_id)))
            file = find_copy(module, build_id);
    }
    return file;
}

static void open_by_build_id(Module *module) {
    ElfFile *here = open_by_path(module);
    if (here) module->problem = is_vdso(module) ? "is of another kernel" : CHANGED;
    module_set_file(module, if_of_build(here, module->build_id) ?: find_padded_copy(module));
}

/* A file system gives a deleted file's inode number to the next new file, but with another generation. */
static bool has_generation(const ElfFile *file, uint64_t generation) {
    const int descriptor = generation ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) return true;
    long now = 0;
    const bool known = ioctl(descriptor, FS_IOC_GETVERSION, &now) == 0;
    close(descriptor);
    return !known || (uint32_t)now == (uint32_t)generation;
}

static double seconds_of(struct timespec time) {
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Writing over a file keeps its inode, and `cp -p` its time of modification. Nothing keeps its time of change, though a
 * new link or mode moves that too. */
static const char *doubt_about(const RecordedOrigin *origin, const ElfFile *file, const Mapping *mapping,
                               uint64_t generation) {
    if (!file->path)
        return origin->same_host && !origin->other_release && mapping->start > UINT32_MAX ? NULL
                                                                                          : "may be of another kernel";
    const char *unproven = "may not be the file that was recorded, for which there is no build id";
    if (!mapping->inode && !origin->same_host) return unproven;
    if (!elf_file_has_inode(file, mapping->inode) || !has_generation(file, generation))
        return origin->same_host ? CHANGED : unproven;
    const double latest_s = origin->latest_s(origin->context);
    if (isnan(latest_s)) return unproven;
    if (seconds_of(file->status.st_ctim) <= latest_s) return NULL;
    return seconds_of(file->status.st_mtim) > latest_s
               ? CHANGED
               : "may have changed since the recording, which has no build id for it";
}

static void open_by_inode(Module *module, const RecordedOrigin *origin, const Mapping *mapping, uint64_t generation) {
    ElfFile *file = open_by_path(module);
    if (file) module->problem = doubt_about(origin, file, mapping, generation);
    if (module->problem) g_clear_pointer(&file, elf_file_close);
    module_set_file(module, file);
}

Module *modules_open_recorded(Modules *modules, const Mapping *mapping, RecordedFile recorded) {
    g_autofree char *path = g_strdup(mapping->path);
    if (g_str_has_suffix(path, " (deleted)")) *strrchr(path, ' ') = '\0';
    const uint64_t inode = *path == '/' ? mapping->inode : mapping->start > UINT32_MAX;
    g_autofree char *identity = recorded.build_id
                                    ? g_strdup_printf("build %s %s", recorded.build_id, path)
                                    : g_strdup_printf("%" PRIu64 ":%" PRIu64 " %s", inode, recorded.generation, path);
    Module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (module) return module;
    module = modules_add(modules, path);
    module->is_recorded = true;
    module->build_id = g_intern_string(recorded.build_id);
    if (module->build_id)
        open_by_build_id(module);
    else if (modules->origin)
        open_by_inode(module, modules->origin, mapping, recorded.generation);
    else
        module->problem = "has no build id, so it cannot be shown to be the file that ran";
    g_hash_table_insert(modules->by_identity, g_steal_pointer(&identity), module);
    return module;
}

Module *modules_open_saved(Modules *modules, const char *path, const char *build_id) {
    return modules_open_recorded(modules, &(Mapping){.path = path}, (RecordedFile){build_id});
}

static Module *add_kernel_part(Modules *modules, Space *space, const Mapping *mapping, const char *name) {
    Module *module = modules_add(modules, name);
    module->kernel = modules->kernel = modules->kernel ?: kernel_symbols_create();
    module->is_runtime = true;
    space_map_module(space, mapping, module);
    return module;
}

void space_map_kernel(Modules *modules, Space *space, const Mapping *mapping, const char *build_id,
                      const char *symbol) {
    Module *module = add_kernel_part(modules, space, mapping, mapping->path);
    module->build_id = g_intern_string(build_id);
    const bool may_be_running = !modules->origin->other_release && !modules->origin->other_host;
    kernel_symbols_expect(module->kernel, (RecordedKernel){module->build_id, g_intern_string(symbol),
                                                           mapping->file_offset, may_be_running});
}

/* /lib/modules/6.1.0/kernel/fs/nfs-acl.ko.xz is [nfs_acl] in the kernel's list of symbols. */
void space_map_kernel_module(Modules *modules, Space *space, const Mapping *mapping) {
    const char *file = basename(mapping->path), *suffix = strstr(file, ".ko");
    g_autofree char *name = suffix ? g_strdup_printf("[%.*s]", (int)(suffix - file), file) : g_strdup(file);
    add_kernel_part(modules, space, mapping, g_strdelimit(name, "-", '_'));
}

void space_map_kernel_function(Modules *modules, Space *space, const Mapping *mapping) {
    const char *kind = g_str_has_prefix(mapping->path, "bpf_") ? "[bpf]" : "[kernel.generated]";
    add_kernel_part(modules, space, mapping, kind)->sole_function =
        (Symbol){g_intern_string(mapping->path), mapping->start, mapping->end - mapping->start};
}
