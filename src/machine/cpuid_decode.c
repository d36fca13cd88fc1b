/* What CPUID says of a CPU's identity, topology and caches. The kernel's account, where there is one, comes first. */
#include "machine/cpuid.h"
#include "machine/topology.h"

#include <string.h>

static char *text_of(const uint32_t *words, size_t count) {
    char *text = g_strstrip(g_strndup((const char *)words, count * sizeof *words));
    if (!*text) g_clear_pointer(&text, g_free);
    return text;
}

static void decode_signature(const CpuidCpu *cpu, Machine *machine) {
    const CpuidRegisters maker = cpuid_leaf(cpu, 0, 0);
    const uint32_t signature = cpuid_leaf(cpu, 1, 0).eax, family = cpuid_bits(signature, 11, 8);
    machine->vendor = text_of((uint32_t[]){maker.ebx, maker.edx, maker.ecx}, 3);
    machine->family = family + (family == 15 ? cpuid_bits(signature, 27, 20) : 0);
    machine->model = cpuid_bits(signature, 7, 4) + (family >= 6 ? cpuid_bits(signature, 19, 16) << 4 : 0);
    machine->stepping = cpuid_bits(signature, 3, 0);
}

static char *brand_of(const CpuidCpu *cpu) {
    uint32_t words[12];
    for (size_t i = 0; i < 3; i++) {
        const CpuidRegisters part = cpuid_leaf(cpu, 0x80000002 + i, 0);
        memcpy(words + 4 * i, &part, sizeof part);
    }
    return text_of(words, G_N_ELEMENTS(words));
}

static void decode_extensions(const CpuidCpu *cpu, GPtrArray *names) {
    const CpuidRegisters old = cpuid_leaf(cpu, 1, 0), new = cpuid_leaf(cpu, 7, 0), newer = cpuid_leaf(cpu, 7, 1);
    const struct {
        const char *name;
        uint32_t word;
        int bit;
    } flags[] = {{"sse2", old.edx, 26},        {"ssse3", old.ecx, 9},        {"sse4_1", old.ecx, 19},
                 {"sse4_2", old.ecx, 20},      {"avx", old.ecx, 28},         {"fma", old.ecx, 12},
                 {"avx2", new.ebx, 5},         {"avx_vnni", newer.eax, 4},   {"avx512f", new.ebx, 16},
                 {"avx512dq", new.ebx, 17},    {"avx512bw", new.ebx, 30},    {"avx512vl", new.ebx, 31},
                 {"avx512vbmi", new.ecx, 1},   {"avx512_vnni", new.ecx, 11}, {"avx512_bf16", newer.eax, 5},
                 {"avx512_fp16", new.edx, 23}, {"amx_tile", new.edx, 24},    {"amx_int8", new.edx, 25},
                 {"amx_bf16", new.edx, 22}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].word >> flags[i].bit & 1) g_ptr_array_add(names, g_strdup(flags[i].name));
}

static char *hypervisor_of(const CpuidCpu *cpu) {
    static const char *const names[][2] = {
        {"KVMKVMKVM", "KVM"},    {"Linux KVM Hv", "KVM"},  {"Microsoft Hv", "Hyper-V"},    {"VMwareVMware", "VMware"},
        {"XenVMMXenVMM", "Xen"}, {"TCGTCGTCGTCG", "QEMU"}, {"VBoxVBoxVBox", "VirtualBox"}, {"bhyve bhyve", "bhyve"}};
    const CpuidRegisters leaf = cpuid_leaf(cpu, 0x40000000, 0);
    g_autofree char *signature = text_of((uint32_t[]){leaf.ebx, leaf.ecx, leaf.edx}, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(signature, names[i][0]) == 0) return g_strdup(names[i][1]);
    return g_strdup(signature ?: "unnamed");
}

static void decode_clocks(const CpuidCpu *cpu, Machine *machine) {
    const CpuidRegisters timer = cpuid_leaf(cpu, 0x15, 0), core = cpuid_leaf(cpu, 0x16, 0);
    if (timer.eax && timer.ebx && timer.ecx) machine->timer_hz = (double)timer.ecx * timer.ebx / timer.eax;
    if (core.eax && isnan(machine->nominal_hz)) machine->nominal_hz = cpuid_bits(core.eax, 15, 0) * 1e6;
    if (core.ebx && isnan(machine->max_hz)) machine->max_hz = cpuid_bits(core.ebx, 15, 0) * 1e6;
}

static void decode_identity(const CpuidCpu *cpu, Machine *machine) {
    if (!machine->architecture)
        machine->architecture = g_strdup(cpuid_bits(cpuid_leaf(cpu, 0x80000001, 0).edx, 29, 29) ? "x86_64" : "i686");
    if (!machine->vendor) decode_signature(cpu, machine);
    if (!machine->model_name) machine->model_name = brand_of(cpu);
    if (!machine->extensions->len) decode_extensions(cpu, machine->extensions);
    if (cpuid_bits(cpuid_leaf(cpu, 1, 0).ecx, 31, 31)) machine->hypervisor = hypervisor_of(cpu);
    decode_clocks(cpu, machine);
}

/* A CPU's APIC id is its socket, core and thread numbers side by side, so CPUs that share something agree in all but
 * its last bits. */
static uint32_t apic_id(const CpuidCpu *cpu) {
    const CpuidRegisters level = cpuid_leaf(cpu, 0xb, 0);
    return level.ebx ? level.edx : cpuid_bits(cpuid_leaf(cpu, 1, 0).ebx, 31, 24);
}

static int bits_for(uint32_t count) {
    return count > 1 ? (int)g_bit_storage(count - 1) : 0;
}

static int thread_bits(const CpuidCpu *cpu) {
    const CpuidRegisters level = cpuid_leaf(cpu, 0xb, 0), amd = cpuid_leaf(cpu, 0x8000001e, 0);
    return level.ebx ? (int)cpuid_bits(level.eax, 4, 0) : bits_for(cpuid_bits(amd.ebx, 15, 8) + 1);
}

static int socket_bits(const CpuidCpu *cpu) {
    const CpuidRegisters level = cpuid_leaf(cpu, 0xb, 1);
    if (level.ebx) return cpuid_bits(level.eax, 4, 0);
    return (int)cpuid_bits(cpuid_leaf(cpu, 0x80000008, 0).ecx, 15, 12)
               ?: bits_for(cpuid_bits(cpuid_leaf(cpu, 1, 0).ebx, 23, 16));
}

static int64_t count_distinct(const GPtrArray *dump, const Cpus *among, int (*low_bits)(const CpuidCpu *)) {
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    FOR_EACH (const CpuidCpu, cpu, dump)
        if (!among || cpus_has(among, cpu->number))
            g_hash_table_add(ids, GUINT_TO_POINTER(apic_id(cpu) >> low_bits(cpu)));
    return g_hash_table_size(ids);
}

static void decode_kind(const GPtrArray *dump, const char *name, uint32_t type, Machine *machine) {
    g_autoptr(Cpus) members = cpus_new();
    FOR_EACH (const CpuidCpu, cpu, dump)
        if (cpu->number >= 0 && cpuid_leaf(cpu, 0x1a, 0).eax >> 24 == type) cpus_add(members, cpu->number);
    if (cpus_is_empty(members) || cpus_count(members) == (int)dump->len) return;
    CoreKind *kind = schema_append(machine->core_kinds, &core_kind_schema);
    kind->name = g_strdup(name);
    kind->cpus = cpus_to_list(members);
    kind->cores = count_distinct(dump, members, thread_bits);
}

static void decode_topology(const GPtrArray *dump, Machine *machine) {
    machine->threads = dump->len;
    machine->cores = count_distinct(dump, NULL, thread_bits);
    machine->sockets = count_distinct(dump, NULL, socket_bits);
    decode_kind(dump, "P", 0x40, machine);
    decode_kind(dump, "E", 0x20, machine);
}

enum { CACHE_NONE, CACHE_DATA, CACHE_INSTRUCTIONS, MAX_CACHES = 8 };

/* Intel and AMD use one layout in two leaves. */
static CpuidRegisters cache_leaf(const CpuidCpu *cpu, uint32_t index) {
    return cpuid_leaf(cpu, cpuid_leaf(cpu, 4, 0).eax ? 4 : 0x8000001d, index);
}

static char *cache_name(CpuidRegisters leaf) {
    const uint32_t type = cpuid_bits(leaf.eax, 4, 0);
    if (type == CACHE_NONE) return NULL;
    return topology_cache_name(cpuid_bits(leaf.eax, 7, 5), type == CACHE_DATA, type == CACHE_INSTRUCTIONS);
}

static Cpus *sharers_of(const GPtrArray *dump, const uint32_t *ids, guint position, CpuidRegisters leaf) {
    const int shift = bits_for(cpuid_bits(leaf.eax, 25, 14) + 1);
    Cpus *sharers = cpus_new();
    FOR_EACH (const CpuidCpu, other, dump)
        if (ids[other_index] >> shift == ids[position] >> shift) cpus_add(sharers, MAX(other->number, 0));
    return sharers;
}

static void count_cache(Machine *machine, const char *name, CpuidRegisters leaf, const Cpus *sharers) {
    const int64_t ways = cpuid_bits(leaf.ebx, 31, 22) + 1, partitions = cpuid_bits(leaf.ebx, 21, 12) + 1;
    const int64_t line_bytes = cpuid_bits(leaf.ebx, 11, 0) + 1, sets = cpuid_bits(leaf.ecx, 27, 0) + 1;
    Cache *cache = topology_count_cache(machine, name, ways * partitions * line_bytes * sets, sharers);
    if (!cache) return;
    cache->ways = ways;
    cache->sets = sets;
    cache->line_bytes = line_bytes;
}

static void decode_caches(const GPtrArray *dump, bool whole, Machine *machine) {
    g_autofree uint32_t *ids = g_new(uint32_t, dump->len);
    FOR_EACH (const CpuidCpu, cpu, dump) ids[cpu_index] = apic_id(cpu);
    FOR_EACH (const CpuidCpu, cpu, dump)
        for (uint32_t index = 0; index < MAX_CACHES; index++) {
            const CpuidRegisters leaf = cache_leaf(cpu, index);
            g_autofree char *name = cache_name(leaf);
            if (!name) break;
            g_autoptr(Cpus) sharers = sharers_of(dump, ids, cpu_index, leaf);
            if (cpus_first(sharers) == MAX(cpu->number, 0)) count_cache(machine, name, leaf, sharers);
        }
    for (guint i = 0; i < machine->caches->len && !whole; i++) {
        Cache *cache = machine->caches->pdata[i];
        cache->instances = UNKNOWN;
        g_clear_pointer(&cache->cpus, g_free);
    }
}

static void decode_inclusion(const CpuidCpu *cpu, const char *kind, Machine *machine) {
    for (uint32_t index = 0; index < MAX_CACHES; index++) {
        const CpuidRegisters leaf = cache_leaf(cpu, index);
        g_autofree char *name = cache_name(leaf);
        if (!name || cpuid_bits(leaf.eax, 7, 5) == 1) continue; /* no level lies inside the first */
        FOR_EACH (Cache, cache, machine->caches)
            if (g_str_equal(cache->name, name) && !cache->inclusion &&
                (!cache->core_kind || !g_strcmp0(cache->core_kind, kind)))
                cache->inclusion = g_strdup(cpuid_bits(leaf.edx, 1, 1) ? "inclusive" : "non-inclusive");
    }
}

static const char *kind_of(const CpuidCpu *cpu, const Machine *machine) {
    if (cpu->number < 0) return NULL;
    g_autoptr(Cpus) only = cpus_only(cpu->number);
    return topology_kind_of(machine, only);
}

void cpuid_describe(const GPtrArray *dump, Machine *machine) {
    if (!dump->len) return;
    const CpuidCpu *first = dump->pdata[0];
    decode_identity(first, machine);
    if (machine->threads == UNKNOWN && first->number >= 0) decode_topology(dump, machine);
    if (!machine->caches->len) decode_caches(dump, first->number >= 0 && dump->len == machine->threads, machine);
    g_autoptr(GHashTable) kinds_seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (const CpuidCpu, cpu, dump) {
        const char *kind = kind_of(cpu, machine);
        if (!g_hash_table_add(kinds_seen, (void *)kind)) continue;
        decode_inclusion(cpu, kind, machine);
        cpuid_describe_tlbs(cpu, kind, machine);
    }
}
