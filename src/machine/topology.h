/* Sockets, cores, caches and memory nodes, as the kernel lists them. */
#pragma once

#include "machine/cpus.h"
#include "model/machine.h"

/* Needs the machine's vendor and family, to name its kinds of core. */
void topology_read(Machine *machine, const Cpus *online, const char *cpuinfo);

/* The name of the one kind of core that all these CPUs are of; NULL when they are of several, or all cores are alike.
 */
const char *topology_kind_of(const Machine *machine, const Cpus *cpus);

/* L1d, L1i, L2. The caller frees it. */
char *topology_cache_name(int64_t level, bool data, bool instructions);

/* Counts one more instance of a cache. Returns its record if it is the first of its size, for the caller to complete,
 * and otherwise NULL. */
Cache *topology_count_cache(Machine *machine, const char *name, int64_t bytes, const Cpus *sharers);
