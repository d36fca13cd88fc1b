#include "model/machine.h"

SCHEMA(cache_schema, Cache, REQUIRED(Cache, name), MAYBE(Cache, bytes), MAYBE(Cache, ways), MAYBE(Cache, line_bytes));

SCHEMA(machine_schema, Machine, FIELD(Machine, vendor), FIELD(Machine, model_name), MAYBE(Machine, family),
       MAYBE(Machine, model), FIELD(Machine, hypervisor), MAYBE(Machine, sockets), MAYBE(Machine, cores),
       MAYBE(Machine, threads), MAYBE(Machine, numa_nodes), LIST(Machine, caches, cache_schema));

const Cache *machine_cache(const Machine *machine, const char *name) {
    FOR_EACH (const Cache, cache, machine->caches)
        if (g_str_equal(cache->name, name)) return cache;
    return NULL;
}
