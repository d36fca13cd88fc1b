#include "linux/maps.h"

#include "linux/sysroot.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static bool parse_mapping(const char *line, Mapping *mapping) {
    char rights[5];
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start, &mapping->end,
               rights, &mapping->file_offset, &mapping->inode, &path_at) != 5)
        return false;
    mapping->protection =
        (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) | (rights[2] == 'x' ? PROT_EXEC : 0);
    mapping->shared = rights[3] == 's';
    mapping->path = g_intern_string(line + path_at);
    return true;
}

GArray *maps_read(pid_t pid) {
    g_autofree char *text = sysroot_read("/proc/%d/maps", pid);
    if (!text || !*text) return NULL;
    GArray *mappings = g_array_new(false, false, sizeof(Mapping));
    char *rest = text;
    Mapping mapping;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (parse_mapping(line, &mapping)) g_array_append_val(mappings, mapping);
    return mappings;
}

static int compare_with_mapping(const void *key, const void *element) {
    const uint64_t address = *(const uint64_t *)key;
    const Mapping *mapping = element;
    return (address >= mapping->end) - (address < mapping->start);
}

const Mapping *maps_find(const GArray *mappings, uint64_t address) {
    if (!mappings || !mappings->len) return NULL;
    return bsearch(&address, mappings->data, mappings->len, sizeof(Mapping), compare_with_mapping);
}
