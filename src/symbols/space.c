/* A process's mappings, each tied to its module when first asked about. */
#include "symbols/module.h"
#include "symbols/ranges.h"

#include <string.h>
#include <sys/mman.h>

typedef struct {
    Mapping mapping; /* begins as a Range does */
    Module *module;
} Region;

G_STATIC_ASSERT(offsetof(Region, mapping.start) == offsetof(Range, start) &&
                offsetof(Region, mapping.end) == offsetof(Range, end));

struct Space {
    Modules *modules;
    pid_t pid;
    GArray *regions;
    Module *generated;
};

Space *space_create(Modules *modules, pid_t pid) {
    Space *space = g_new(Space, 1);
    *space = (Space){.modules = modules, .pid = pid, .regions = g_array_new(false, false, sizeof(Region))};
    return space;
}

static Region *region_at(const Space *space, guint index) {
    return &g_array_index(space->regions, Region, index);
}

Space *space_fork(const Space *parent, pid_t pid) {
    Space *space = space_create(parent->modules, pid);
    g_array_append_vals(space->regions, parent->regions->data, parent->regions->len);
    for (guint i = 0; i < space->regions->len; i++)
        if (region_at(space, i)->module == parent->generated) region_at(space, i)->module = NULL;
    return space;
}

void space_destroy(Space *space) {
    if (!space) return;
    g_array_unref(space->regions);
    g_free(space);
}

/* Makes an address the boundary between two regions, and returns the index of the first region from there on. */
static guint split_at(Space *space, uint64_t address) {
    const guint after = ranges_count_up_to(space->regions, address);
    Region *region = ranges_find(space->regions, address);
    if (!region) return after;
    if (region->mapping.start == address) return after - 1;
    Region upper = *region;
    upper.mapping.file_offset += address - upper.mapping.start;
    upper.mapping.start = region->mapping.end = address;
    g_array_insert_val(space->regions, after, upper);
    return after;
}

void space_map(Space *space, const Mapping *mapping) {
    if (mapping->start >= mapping->end) return;
    Region region = {.mapping = *mapping};
    region.mapping.path = g_intern_string(mapping->path ?: "");
    const guint first = split_at(space, mapping->start), after = split_at(space, mapping->end);
    if (after > first) g_array_remove_range(space->regions, first, after - first);
    g_array_insert_val(space->regions, first, region);
}

bool space_reload(Space *space, pid_t tid) {
    g_autoptr(GArray) mappings = maps_read(tid);
    if (!mappings) return false;
    g_array_set_size(space->regions, 0);
    for (guint i = 0; i < mappings->len; i++) space_map(space, &g_array_index(mappings, Mapping, i));
    return true;
}

const Mapping *space_mapping(const Space *space, uint64_t address) {
    const Region *region = ranges_find(space->regions, address);
    return region ? &region->mapping : NULL;
}

static bool is_anonymous(const Mapping *mapping) {
    static const char *const names[] = {"//anon",  "[anon",     "[heap]", "[stack",
                                        "/memfd:", "/dev/zero", "/SYSV",  "/anon_hugepage"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(mapping->path, names[i])) return true;
    return !*mapping->path;
}

static Module *module_of(Space *space, Region *region) {
    if (region->module) return region->module;
    if (!is_anonymous(&region->mapping))
        return region->module = modules_open(space->modules, &region->mapping, space->pid);
    if (!space->generated) space->generated = modules_add_generated(space->modules, space->pid);
    return region->module = space->generated;
}

/* The executable segment that a range of the file overlaps. lld lets segments share a page of the file, so a mapping's
 * first byte may belong to another. */
static const GElf_Phdr *code_segment(const ElfFile *file, uint64_t file_offset, uint64_t length) {
    for (guint i = 0; file && i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_X && segment->p_offset < file_offset + length &&
            file_offset < segment->p_offset + segment->p_filesz)
            return segment;
    }
    return NULL;
}

CodeAddress space_code(Space *space, uint64_t address) {
    Region *region = ranges_find(space->regions, address);
    if (!region || !(region->mapping.protection & PROT_EXEC)) return (CodeAddress){NULL, address};
    Module *module = module_of(space, region);
    if (module_is_generated(module)) return (CodeAddress){module, address};
    const uint64_t file_offset = address - region->mapping.start + region->mapping.file_offset;
    const GElf_Phdr *segment = code_segment(module->file, file_offset, 1);
    return (CodeAddress){module, segment ? file_offset - segment->p_offset + segment->p_vaddr : file_offset};
}

static CodeAddress data_beside(Space *space, Region *code, uint64_t address) {
    Module *module = module_of(space, code);
    const Mapping *mapping = &code->mapping;
    const GElf_Phdr *text = code_segment(module->file, mapping->file_offset, mapping->end - mapping->start);
    if (!text) return (CodeAddress){NULL, address};
    const uint64_t offset = address - mapping->start + mapping->file_offset - text->p_offset + text->p_vaddr;
    return elf_file_segment_at(module->file, offset) ? (CodeAddress){module, offset} : (CodeAddress){NULL, address};
}

/* Most of .bss is anonymous memory, and perf events may report executable mappings alone. So this goes by the code
 * below the address, whose file says where its data lies. */
CodeAddress space_data(Space *space, uint64_t address) {
    for (guint i = ranges_count_up_to(space->regions, address); i-- > 0;) {
        Region *region = region_at(space, i);
        if (region->mapping.protection & PROT_EXEC && !is_anonymous(&region->mapping))
            return data_beside(space, region, address);
    }
    return (CodeAddress){NULL, address};
}
