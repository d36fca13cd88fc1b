#include "record/numa_nodes.h"

#include "formats/perf_data/writer.h"
#include "linux/sysroot.h"

#include <string.h>

#define NODES "/sys/devices/system/node"

static void node_free(void *item) {
    g_free(((PerfNode *)item)->cpus);
    g_free(item);
}

/* A node's lines start with "Node 0". */
static uint64_t kib_of(const char *meminfo, const char *key) {
    const char *found = meminfo ? strstr(meminfo, key) : NULL;
    return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

/* Takes the texts. */
static void add_node(GPtrArray *nodes, uint32_t number, char *cpus, char *meminfo) {
    const PerfNode node = {number, kib_of(meminfo, "MemTotal:"), kib_of(meminfo, "MemFree:"), cpus ?: g_strdup("")};
    g_ptr_array_add(nodes, g_memdup2(&node, sizeof node));
    g_free(meminfo);
}

GPtrArray *numa_nodes_read(void) {
    GPtrArray *nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GPtrArray) names = sysroot_list(NODES);
    FOR_EACH (const char, name, names)
        if (g_str_has_prefix(name, "node") && g_ascii_isdigit(name[4]))
            add_node(nodes, g_ascii_strtoull(name + 4, NULL, 10), sysroot_read(NODES "/%s/cpulist", name),
                     sysroot_read(NODES "/%s/meminfo", name));
    if (!nodes->len) add_node(nodes, 0, sysroot_read("/sys/devices/system/cpu/online"), sysroot_read("/proc/meminfo"));
    return nodes;
}
