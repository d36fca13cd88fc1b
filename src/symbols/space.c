/* A process's mappings, each tied to its module when first asked about. */
#include "symbols/jitdump.h"
#include "symbols/module.h"

#include <string.h>
#include <sys/mman.h>

enum { RECENT_REGIONS = 4, MOST_REGIONS_IN_MODULE = 256 };

typedef struct {
    Mapping mapping;
    RecordedFile recorded;
    Module *module; /* never generated code, which is each process's own */
    bool is_anonymous;
    uint64_t code_start, code_size, code_offset; /* the segment last looked up: where it is mapped, and its address */
} Region;

/* A child shares its parent's regions until either changes them: most children go straight on to exec. */
typedef struct {
    Modules *modules;
    GTree *tree;
    int sharers;
} Regions;

struct Space {
    Modules *modules;
    pid_t pid;
    Regions *regions;
    Module *generated;
    Region *recent[RECENT_REGIONS]; /* a stack goes back and forth between a few */
    unsigned turn;
    uint64_t version;
};

/* Regions never overlap, so any that overlaps the key counts as equal to it. */
static int compare_regions(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
    const Mapping *first = a, *second = b;
    return (first->start >= second->end) - (first->end <= second->start);
}

static Regions *regions_create(Modules *modules) {
    const Regions regions = {modules, g_tree_new_full(compare_regions, NULL, g_free, NULL), 1};
    return g_memdup2(&regions, sizeof regions);
}

static void regions_leave(Regions *regions) {
    if (--regions->sharers) return;
    regions->modules->regions_held -= g_tree_nnodes(regions->tree);
    g_tree_unref(regions->tree);
    g_free(regions);
}

/* Adds the part of a region that lies between two addresses, if there is one. */
static void insert_part(Regions *regions, const Region *region, uint64_t start, uint64_t end) {
    if (start >= end) return;
    Region *part = g_memdup2(region, sizeof *region);
    part->mapping.file_offset += start - region->mapping.start;
    part->mapping.start = start;
    part->mapping.end = end;
    g_tree_insert(regions->tree, part, part);
    regions->modules->regions_held++;
    regions->modules->regions_made++;
}

static gboolean copy_region(void *key, G_GNUC_UNUSED void *value, void *regions) {
    const Region *region = key;
    insert_part(regions, region, region->mapping.start, region->mapping.end);
    return false;
}

Space *space_create(Modules *modules, pid_t pid) {
    const Space space = {.modules = modules, .pid = pid, .regions = regions_create(modules)};
    return g_memdup2(&space, sizeof space);
}

Space *space_fork(const Space *parent, pid_t pid) {
    const Space space = {.modules = parent->modules, .pid = pid, .regions = parent->regions, .version = 1};
    space.regions->sharers++;
    return g_memdup2(&space, sizeof space);
}

void space_destroy(Space *space) {
    if (!space) return;
    regions_leave(space->regions);
    g_free(space);
}

static void prepare_to_change(Space *space, bool keep) {
    memset(space->recent, 0, sizeof space->recent);
    space->version++;
    if (keep && space->regions->sharers == 1) return;
    Regions *own = regions_create(space->modules);
    if (keep) g_tree_foreach(space->regions->tree, copy_region, own);
    regions_leave(space->regions);
    space->regions = own;
}

static bool is_anonymous(const Mapping *mapping) {
    static const char *const names[] = {"//anon",  "[anon",     "[heap]", "[stack",
                                        "/memfd:", "/dev/zero", "/SYSV",  "/anon_hugepage"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(mapping->path, names[i])) return true;
    return !*mapping->path;
}

static Module *generated_module(Space *space) {
    return space->generated = space->generated ?: modules_add_generated(space->modules, space->pid);
}

static void add_region(Space *space, Region region) {
    Mapping *mapping = &region.mapping;
    if (mapping->start >= mapping->end) return;
    mapping->path = g_intern_string(mapping->path ?: "");
    region.is_anonymous = !region.module && is_anonymous(mapping);
    if (path_is_jitdump(mapping->path))
        perf_map_add_jitdump(generated_module(space)->perf_map, mapping->path, space->pid);
    prepare_to_change(space, true);
    for (const Region *overlapped; (overlapped = g_tree_lookup(space->regions->tree, &region));) {
        const Region old = *overlapped;
        g_tree_remove(space->regions->tree, &old);
        space->modules->regions_held--;
        insert_part(space->regions, &old, old.mapping.start, mapping->start);
        insert_part(space->regions, &old, mapping->end, old.mapping.end);
    }
    insert_part(space->regions, &region, mapping->start, mapping->end);
}

void space_map(Space *space, const Mapping *mapping) {
    add_region(space, (Region){*mapping});
}

void space_map_recorded(Space *space, const Mapping *mapping, RecordedFile recorded) {
    recorded.build_id = g_intern_string(recorded.build_id);
    add_region(space, (Region){*mapping, recorded});
}

void space_map_module(Space *space, const Mapping *mapping, Module *module) {
    add_region(space, (Region){*mapping, .module = module});
}

bool space_reload(Space *space, pid_t tid) {
    g_autoptr(GArray) mappings = maps_read(tid);
    if (!mappings) return false;
    prepare_to_change(space, false);
    for (guint i = 0; i < mappings->len; i++) space_map(space, &g_array_index(mappings, Mapping, i));
    return true;
}

static Region *region_holding(const Space *space, uint64_t address) {
    return g_tree_lookup(space->regions->tree, &(Mapping){.start = address, .end = address + 1});
}

const Mapping *space_mapping(const Space *space, uint64_t address) {
    const Region *region = region_holding(space, address);
    return region ? &region->mapping : NULL;
}

static Region *recent_region_holding(Space *space, uint64_t address) {
    for (size_t i = 0; i < RECENT_REGIONS; i++) {
        Region *region = space->recent[i];
        if (region && region->mapping.start <= address && address < region->mapping.end) return region;
    }
    Region *region = region_holding(space, address);
    if (region) space->recent[space->turn++ % RECENT_REGIONS] = region;
    return region;
}

static Module *module_of(Space *space, Region *region) {
    Modules *modules = space->modules;
    if (region->module) return region->module;
    if (region->is_anonymous) return generated_module(space);
    return region->module = modules->origin ? modules_open_recorded(modules, &region->mapping, region->recorded)
                                            : modules_open(modules, &region->mapping, space->pid);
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
    if (address_is_source(address)) return source_code_address(space->modules, address);
    Region *region = recent_region_holding(space, address);
    if (!region || !(region->mapping.protection & PROT_EXEC)) return (CodeAddress){NULL, address};
    if (address - region->code_start < region->code_size)
        return (CodeAddress){region->module, address - region->code_start + region->code_offset};
    Module *module = module_of(space, region);
    if (module->perf_map || module->kernel) return (CodeAddress){module, address};
    const uint64_t file_offset = address - region->mapping.start + region->mapping.file_offset;
    const GElf_Phdr *segment = code_segment(module->file, file_offset, 1);
    if (!segment) return (CodeAddress){module, file_offset};
    region->code_start = address - (file_offset - segment->p_offset);
    region->code_size = segment->p_filesz;
    region->code_offset = segment->p_vaddr;
    return (CodeAddress){module, file_offset - segment->p_offset + segment->p_vaddr};
}

uint64_t space_version(const Space *space) {
    return space->version;
}

void space_visit_modules(Space *space, MappedModuleVisitor visit, void *context) {
    for (GTreeNode *node = g_tree_node_first(space->regions->tree); node; node = g_tree_node_next(node)) {
        Region *region = g_tree_node_key(node);
        const Mapping *mapping = &region->mapping;
        if (!(mapping->protection & PROT_EXEC) || region->is_anonymous) continue;
        Module *module = module_of(space, region);
        const GElf_Phdr *text = code_segment(module->file, mapping->file_offset, mapping->end - mapping->start);
        if (text) visit(context, module, mapping->start - mapping->file_offset + text->p_offset - text->p_vaddr);
    }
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
    GTree *tree = space->regions->tree;
    GTreeNode *above = g_tree_upper_bound(tree, &(Mapping){.start = address, .end = address + 1});
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(tree);
    for (int passed = 0; node && passed < MOST_REGIONS_IN_MODULE; node = g_tree_node_previous(node), passed++) {
        Region *region = g_tree_node_key(node);
        if (region->mapping.protection & PROT_EXEC && !region->is_anonymous) return data_beside(space, region, address);
    }
    return (CodeAddress){NULL, address};
}
