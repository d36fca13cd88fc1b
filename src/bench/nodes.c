#include "bench/nodes.h"

#include "linux/sysroot.h"
#include "machine/text.h"

static Nodes *nodes_that_are(const char *state) {
    g_autofree char *list = sysroot_read(NODE_ROOT "/%s", state);
    return cpus_from_list(list ?: "0");
}

Nodes *nodes_usable(void) {
    g_autofree char *status = sysroot_read("/proc/self/status");
    g_autofree char *list = keyed_text(status, "Mems_allowed_list");
    g_autoptr(Nodes) allowed = cpus_from_list(list);
    Nodes *usable = nodes_that_are("has_memory");
    cpus_prefer(usable, allowed);
    return usable;
}

Cpus *node_cpus(int node, const Cpus *among) {
    g_autofree char *list = sysroot_read(NODE_ROOT "/node%d/cpulist", node);
    if (!list && node == 0) return cpus_copy(among);
    Cpus *cpus = cpus_from_list(list);
    cpus_keep(cpus, among);
    return cpus;
}

Nodes *nodes_of(const Cpus *cpus) {
    g_autoptr(Nodes) online = nodes_that_are("online");
    Nodes *nodes = cpus_new();
    for (EACH_CPU(node, online)) {
        g_autoptr(Cpus) own = node_cpus(node, cpus);
        if (!cpus_is_empty(own)) cpus_add(nodes, node);
    }
    return nodes;
}

static bool node_is(int node, const char *state) {
    g_autoptr(Nodes) nodes = nodes_that_are(state);
    return cpus_has(nodes, node);
}

bool node_check(int node, GError **error) {
    g_autoptr(Nodes) usable = nodes_usable();
    if (cpus_has(usable, node)) return true;
    const char *reason = node_is(node, "has_memory") ? "is outside this process's cpuset"
                         : node_is(node, "online")   ? "has no memory"
                         : node_is(node, "possible") ? "is offline"
                                                     : "does not exist";
    g_autofree char *list = cpus_to_list(usable);
    return fail(error, "NUMA node %d %s; this process may use %s", node, reason, list);
}
