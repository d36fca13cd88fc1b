/* Every Run carries this, so it reads one CPU of each group and skips the group's other members. */
#include "machine/topology.h"

#include "linux/sysroot.h"
#include "machine/text.h"
#include "model/processors.h"

#include <string.h>

enum { MAX_CACHES_OF_A_CPU = 8 };

static int64_t count_groups(const Cpus *cpus, const char *group) {
    g_autoptr(Cpus) seen = cpus_new();
    int64_t count = 0;
    for (EACH_CPU(cpu, cpus)) {
        if (cpus_has(seen, cpu)) continue;
        g_autoptr(Cpus) members = cpus_grouped_with(cpu, group);
        count += !cpus_is_empty(members);
        cpus_add_all(seen, members);
    }
    return count ?: UNKNOWN;
}

static int64_t count_sockets(const Cpus *online) {
    const int64_t groups = count_groups(online, "core_siblings");
    if (groups != UNKNOWN) return groups;
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (EACH_CPU(cpu, online)) {
        g_autofree char *id = sysroot_read(CPU_ROOT "/cpu%d/topology/physical_package_id", cpu);
        if (id && *id) g_hash_table_add(ids, g_steal_pointer(&id));
    }
    return (int64_t)g_hash_table_size(ids) ?: UNKNOWN;
}

/* A kernel built without NUMA lists no node, and has one. */
static int64_t count_nodes(void) {
    g_autoptr(GPtrArray) names = sysroot_list("/sys/devices/system/node");
    int64_t count = 0;
    FOR_EACH (const char, name, names) count += number_after(name, "node") >= 0;
    return MAX(count, 1);
}

static int64_t size_in_bytes(const char *text) {
    char *unit;
    const guint64 amount = g_ascii_strtoull(text ?: "", &unit, 10);
    if (amount == 0 || amount > G_MAXINT) return UNKNOWN;
    return (int64_t)amount * (*unit == 'K' ? KIB : *unit == 'M' ? MIB : 1);
}

static int64_t cache_bytes(int cpu, int index) {
    g_autofree char *size = sysroot_read(CPU_ROOT "/cpu%d/cache/index%d/size", cpu, index);
    return size_in_bytes(size);
}

static void add_kind(Machine *machine, const char *name, const Cpus *cpus) {
    if (cpus_is_empty(cpus)) return;
    CoreKind *kind = schema_append(machine->core_kinds, &core_kind_schema);
    kind->name = g_strdup(name);
    kind->cpus = cpus_to_list(cpus);
    kind->cores = count_groups(cpus, "thread_siblings");
    const int64_t khz = sysroot_read_integer(0, CPU_ROOT "/cpu%d/cpufreq/cpuinfo_max_freq", cpus_first(cpus));
    if (khz > 0) kind->max_hz = khz * 1e3;
}

/* Each kind has a PMU of its own. Snapshots often leave those out, but the P cores also have the larger L1d. */
static void find_intel_kinds(Machine *machine, const Cpus *online) {
    g_autofree char *listed = sysroot_read("/sys/devices/cpu_core/cpus");
    g_autoptr(Cpus) large = cpus_from_list(listed);
    const bool guess = !listed && !sysroot_is_host();
    int64_t largest = 0;
    for (int cpu = cpus_first(online); guess && cpu >= 0; cpu = cpus_next(online, cpu)) {
        const int64_t bytes = cache_bytes(cpu, 0);
        if (bytes == UNKNOWN) return;
        if (bytes > largest) *large = (Cpus){0};
        largest = MAX(largest, bytes);
        if (bytes == largest) cpus_add(large, cpu);
    }
    cpus_keep(large, online);
    g_autoptr(Cpus) small = cpus_without(online, large);
    add_kind(machine, "P", large);
    add_kind(machine, "E", small);
}

static void find_arm_kinds(Machine *machine, const char *cpuinfo) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) blocks = g_strsplit(cpuinfo, "\n\n", -1);
    for (char **block = blocks; *block; block++) {
        const int64_t cpu = keyed_integer(*block, "processor"), part = keyed_integer(*block, "CPU part");
        if (cpu < 0 || cpu >= MAX_CPUS || part < 0) continue;
        g_autofree char *name = processor_arm_name(keyed_integer(*block, "CPU implementer"), part);
        guint index = names->len;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index)) {
            g_ptr_array_add(names, g_steal_pointer(&name));
            g_ptr_array_add(members, cpus_new());
        }
        cpus_add(members->pdata[index], cpu);
    }
    FOR_EACH (const char, name, names) add_kind(machine, name, members->pdata[name_index]);
}

const char *topology_kind_of(const Machine *machine, const Cpus *cpus) {
    FOR_EACH (const CoreKind, kind, machine->core_kinds) {
        g_autoptr(Cpus) members = cpus_from_list(kind->cpus);
        if (cpus_within(cpus, members)) return kind->name;
    }
    return NULL;
}

/* Some hypervisors call a unified L2 a data cache. */
char *topology_cache_name(int64_t level, bool data, bool instructions) {
    return g_strdup_printf("L%d%s", (int)level, instructions ? "i" : data && level == 1 ? "d" : "");
}

Cache *topology_count_cache(Machine *machine, const char *name, int64_t bytes, const Cpus *sharers) {
    const char *kind = topology_kind_of(machine, sharers);
    FOR_EACH (Cache, known, machine->caches) {
        if (!g_str_equal(known->name, name) || known->bytes != bytes || g_strcmp0(known->core_kind, kind)) continue;
        known->instances++;
        return NULL;
    }
    Cache *cache = schema_append(machine->caches, &cache_schema);
    cache->name = g_strdup(name);
    cache->bytes = bytes;
    cache->instances = 1;
    cache->cpus = cpus_to_list(sharers);
    cache->core_kind = g_strdup(kind);
    return cache;
}

static int64_t cache_figure(const char *directory, const char *name) {
    const int64_t figure = sysroot_read_integer(UNKNOWN, "%s/%s", directory, name);
    return figure > 0 && figure <= G_MAXINT ? figure : UNKNOWN;
}

static void read_cache(Machine *machine, int cpu, int index, const Cpus *online, Cpus *seen) {
    g_autofree char *directory = g_strdup_printf(CPU_ROOT "/cpu%d/cache/index%d", cpu, index);
    const int64_t level = cache_figure(directory, "level");
    if (level == UNKNOWN) return;
    g_autofree char *type = sysroot_read("%s/type", directory);
    g_autofree char *list = sysroot_read("%s/shared_cpu_list", directory);
    g_autofree char *mask = list ? NULL : sysroot_read("%s/shared_cpu_map", directory);
    g_autoptr(Cpus) sharers = list ? cpus_from_list(list) : cpus_from_mask(mask);
    cpus_keep(sharers, online);
    cpus_add(sharers, cpu);
    cpus_add_all(seen, sharers);
    g_autofree char *name = topology_cache_name(level, !g_strcmp0(type, "Data"), !g_strcmp0(type, "Instruction"));
    Cache *cache = topology_count_cache(machine, name, cache_bytes(cpu, index), sharers);
    if (!cache) return;
    cache->ways = cache_figure(directory, "ways_of_associativity");
    cache->sets = cache_figure(directory, "number_of_sets");
    cache->line_bytes = cache_figure(directory, "coherency_line_size");
}

static void read_caches(Machine *machine, const Cpus *online) {
    Cpus *seen[MAX_CACHES_OF_A_CPU];
    for (int index = 0; index < MAX_CACHES_OF_A_CPU; index++) seen[index] = cpus_new();
    g_autoptr(GPtrArray) names = sysroot_list(CPU_ROOT "/cpu%d/cache", cpus_first(online));
    for (EACH_CPU(cpu, online))
        FOR_EACH (const char, name, names) {
            const int64_t index = number_after(name, "index");
            if (index >= 0 && index < MAX_CACHES_OF_A_CPU && !cpus_has(seen[index], cpu))
                read_cache(machine, cpu, index, online, seen[index]);
        }
    for (int index = 0; index < MAX_CACHES_OF_A_CPU; index++) g_free(seen[index]);
}

void topology_read(Machine *machine, const Cpus *online, const char *cpuinfo) {
    if (cpus_is_empty(online)) return;
    machine->threads = cpus_count(online);
    machine->cores = count_groups(online, "thread_siblings");
    machine->sockets = count_sockets(online);
    machine->numa_nodes = count_nodes();
    /* Where the kernel knows of no dies it gives each CPU one of its own, numbered -1. */
    if (sysroot_read_integer(-1, CPU_ROOT "/cpu%d/topology/die_id", cpus_first(online)) >= 0)
        machine->dies = count_groups(online, "die_cpus");
    if (g_strcmp0(machine->vendor, "GenuineIntel") == 0) find_intel_kinds(machine, online);
    if (cpuinfo && strstr(cpuinfo, "CPU part")) find_arm_kinds(machine, cpuinfo);
    if (machine->core_kinds->len == 1) g_ptr_array_set_size(machine->core_kinds, 0);
    read_caches(machine, online);
}
