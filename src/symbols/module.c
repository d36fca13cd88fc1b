/* The set of modules, and how a mapping leads to its file. */
#include "symbols/module.h"

#include "linux/sysroot.h"
#include "symbols/debug_file.h"
#include "symbols/ownership.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void module_destroy(void *pointer) {
    Module *module = pointer;
    g_clear_pointer(&module->source_frames, g_hash_table_unref);
    g_clear_pointer(&module->tail_calls, g_hash_table_unref);
    g_clear_pointer(&module->frame_table, frame_table_destroy);
    g_clear_pointer(&module->function_bounds, g_array_unref);
    g_clear_pointer(&module->functions, g_array_unref);
    g_clear_pointer(&module->variables, g_array_unref);
    g_clear_pointer(&module->debug_info, debug_info_close);
    g_clear_pointer(&module->go_table, go_table_close);
    g_clear_pointer(&module->perf_map, perf_map_destroy);
    elf_file_close(module->embedded_symbols);
    elf_file_close(module->debug_file);
    elf_file_close(module->file);
    g_free(module);
}

Modules *modules_create(void) {
    Modules *modules = g_new0(Modules, 1);
    modules->all = g_ptr_array_new_with_free_func(module_destroy);
    modules->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    modules->source_frames = g_ptr_array_new_with_free_func(g_free);
    modules->roots = source_roots_create();
    return modules;
}

void modules_destroy(Modules *modules) {
    if (!modules) return;
    g_hash_table_unref(modules->by_identity);
    g_ptr_array_unref(modules->all);
    g_clear_pointer(&modules->source_set, g_hash_table_unref);
    g_ptr_array_unref(modules->source_frames);
    g_clear_pointer(&modules->kernel, kernel_symbols_destroy);
    g_ptr_array_unref(modules->roots);
    g_free(modules);
}

Module *modules_add(Modules *modules, const char *path) {
    Module *module = g_new0(Module, 1);
    module->path = g_intern_string(path);
    g_ptr_array_add(modules->all, module);
    return module;
}

void module_set_file(Module *module, ElfFile *file) {
    module->file = file;
    module->is_runtime =
        file && elf_file_is_program(file)
            ? program_is_python(module->path) || program_is_node(module->path) || program_is_shell(module->path)
            : library_is_runtime(module->path);
}

Module *modules_add_generated(Modules *modules, pid_t pid) {
    Module *module = modules_add(modules, "[jit]");
    module->perf_map = perf_map_create(pid);
    return module;
}

/* On overlayfs, stat may put the layer in an inode number's high bits, or give another number altogether than the
 * kernel gives for a mapping. Our own mapping of the file shows the number to expect. */
bool elf_file_has_inode(const ElfFile *file, uint64_t inode) {
    if (!inode || (uint32_t)file->status.st_ino == (uint32_t)inode) return true;
    g_autoptr(GArray) mappings = maps_read(getpid());
    const Mapping *ours = maps_find(mappings, (uintptr_t)file->bytes);
    return ours && ours->inode == inode;
}

static ElfFile *open_mapped_file(const char *path, const Mapping *mapping, pid_t pid) {
    if (strcmp(path, "[vdso]") == 0) return mapping->start > UINT32_MAX ? elf_file_open_vdso() : NULL;
    if (*path != '/') return NULL;
    g_autofree char *in_its_root = sysroot_path("/proc/%d/root%s", pid, path);
    g_autofree char *program = sysroot_path("/proc/%d/exe", pid);
    g_autofree char *by_address =
        sysroot_path("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
    const char *const candidates[] = {path, in_its_root, mapping->inode ? program : NULL, by_address, NULL};
    for (const char *const *candidate = candidates; *candidate; candidate++) {
        ElfFile *file = elf_file_open(*candidate);
        if (file && elf_file_has_inode(file, mapping->inode)) return file;
        elf_file_close(file);
    }
    return NULL;
}

Module *modules_open(Modules *modules, const Mapping *mapping, pid_t pid) {
    g_autofree char *path = g_strdup(mapping->path);
    if (g_str_has_suffix(path, " (deleted)")) *strrchr(path, ' ') = '\0';
    const uint64_t inode = *path == '/' ? mapping->inode : mapping->start > UINT32_MAX; /* a vdso for each word size */
    g_autofree char *identity = g_strdup_printf("%" PRIu64 " %s", inode, path);
    Module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (module && elf_file_is_intact(module->file)) return module;

    ElfFile *file = open_mapped_file(path, mapping, pid);
    if (module && !module->file && !file) return module;
    module = modules_add(modules, path);
    module->root = source_root_of(modules->roots, pid);
    module_set_file(module, file);
    g_hash_table_replace(modules->by_identity, g_steal_pointer(&identity), module);
    return module;
}

/* A live program's samples cannot wait for a server just for the sake of names. */
static ElfFile *find_debug_file(const Module *module) {
    GElf_Shdr header;
    const bool may_fetch = module->is_recorded && !elf_file_section(module->file, ".symtab", &header);
    return debug_file_find(module->file, module->path) ?: may_fetch ? debug_file_fetch(module->file->build_id) : NULL;
}

ElfFile *module_debug_file(Module *module) {
    if (!module->sought_debug_file && elf_file_is_intact(module->file)) module->debug_file = find_debug_file(module);
    module->sought_debug_file = true;
    ElfFile *file = module->debug_file ?: module->file;
    return elf_file_is_intact(file) ? file : NULL;
}

GoTable *module_go_table(Module *module) {
    if (!module->sought_go_table && elf_file_is_intact(module->file)) module->go_table = go_table_open(module->file);
    module->sought_go_table = true;
    return module->go_table;
}

const char *module_path(const Module *module) {
    return module->path;
}

const char *module_build_id(Module *module) {
    return module->file ? module->file->build_id : module->build_id;
}

bool module_is_generated(const Module *module) {
    return module->perf_map != NULL;
}

bool module_is_kernel(const Module *module) {
    return module->kernel != NULL;
}

bool module_is_source(const Module *module) {
    return module->source_of != NULL;
}

bool module_is_native(const Module *module) {
    extern const Elf64_Ehdr __ehdr_start; /* this program's own header, by the linker's name for it */
    return module->file && module->file->header.e_machine == __ehdr_start.e_machine &&
           module->file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

const char *module_problem(Module *module) {
    if (module->file || module->sole_function.name || module->source_of) return NULL;
    if (module->perf_map) return perf_map_problem(module->perf_map);
    if (module->kernel) return kernel_symbols_problem(module->kernel);
    return module->problem ?: "is missing";
}

bool module_is_runtime(Module *module) {
    return module->is_runtime;
}

bool module_has_lines(Module *module) {
    if (module->source_of || module_go_table(module)) return true;
    const ElfFile *file = module_debug_file(module);
    return file && debug_file_has_lines(file);
}

const ElfFile *module_file(Module *module) {
    return elf_file_is_intact(module->file) ? module->file : NULL;
}

size_t module_read(Module *module, uint64_t offset, uint8_t *bytes, size_t capacity) {
    return elf_file_is_intact(module->file) ? elf_file_read(module->file, offset, bytes, capacity) : 0;
}
