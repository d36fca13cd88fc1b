/* NUMA nodes. A kernel built without NUMA has one, numbered 0. The caller frees every set. */
#pragma once

#include "machine/cpus.h"

#define NODE_ROOT "/sys/devices/system/node"

typedef Cpus Nodes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nodes, g_free)

/* Those that have memory, and that this process may take it from. */
Nodes *nodes_usable(void);

/* Those that hold one of the CPUs. */
Nodes *nodes_of(const Cpus *cpus);

/* Those of `among` that belong to the node. */
Cpus *node_cpus(int node, const Cpus *among);

/* Fails with the reason when a node does not exist, is offline, has no memory or is outside the cpuset. */
bool node_check(int node, GError **error);
