#include "machine/describe.h"

#include "arch/probes.h"
#include "linux/sysroot.h"
#include "machine/cgroup.h"
#include "machine/cpuid.h"
#include "machine/identity.h"
#include "machine/idle.h"
#include "machine/monitors.h"
#include "machine/settings.h"
#include "machine/text.h"
#include "machine/topology.h"
#include "model/processors.h"

enum { BRIEF_SURVEY_CORES = 8 };

static GPtrArray *own_cpuid(const Machine *machine) {
    if (sysroot_is_host()) return cpuid_ask(machine);
    g_autofree char *path = sysroot_path(SNAPSHOT_CPUID);
    return (g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cpuid_read(path, NULL) : NULL) ?: g_ptr_array_new();
}

static char *fastest_kind_among(const Machine *machine, const Cpus *allowed) {
    const CoreKind *fastest = NULL;
    FOR_EACH (const CoreKind, kind, machine->core_kinds) {
        g_autoptr(Cpus) cpus = cpus_from_list(kind->cpus);
        if (cpus_overlap(cpus, allowed) && (!fastest || kind->max_hz > fastest->max_hz)) fastest = kind;
    }
    return g_strdup(fastest ? fastest->name : NULL);
}

static void read_limits(Machine *machine, pid_t process, const Cpus *allowed) {
    g_autofree char *memory = sysroot_read("/proc/meminfo");
    const int64_t kib = keyed_integer(memory, "MemTotal");
    if (kib > 0 && kib < INT64_MAX / KIB) machine->memory_bytes = kib * KIB;
    machine->cpu_quota = cgroup_cpu_quota(process, NULL);
    machine->memory_limit_bytes = cgroup_memory_limit(process);
    if (cpus_is_empty(allowed)) return;
    machine->allowed_cpus = cpus_to_list(allowed);
    machine->allowed_threads = cpus_count(allowed);
    machine->allowed_kind = fastest_kind_among(machine, allowed);
}

/* A few cores, spread evenly over those that the program may use. */
static Cpus *sample_of(const Cpus *allowed) {
    const int step = (cpus_count(allowed) + BRIEF_SURVEY_CORES - 1) / BRIEF_SURVEY_CORES;
    g_autoptr(Cpus) chosen = cpus_new();
    int position = 0;
    for (EACH_CPU(cpu, allowed))
        if (position++ % step == 0) cpus_add(chosen, cpu);
    return cpus_with_siblings(chosen);
}

static void survey(Machine *machine, const Cpus *cpus) {
    if (!cpus_is_empty(cpus)) machine->surveyed_cpus = cpus_to_list(cpus);
    idle_read(machine, cpus);
    g_autofree char *modes = sysroot_read("/sys/kernel/mm/transparent_hugepage/enabled");
    machine->huge_pages = text_selected(modes);
}

static void time_clocks(Machine *machine) {
    enum { READINGS = 100 }; /* 10 ms, for a governor to notice the load */
    if (isnan(machine->timer_hz)) machine->timer_hz = identify_timer_hz();
    for (int i = 0; i < READINGS; i++) machine->measured_hz = fmax(machine->measured_hz, probe_clock_hz());
}

Machine *machine_describe(pid_t process, Detail detail, const GPtrArray *cpuid) {
    Machine *machine = schema_create(&machine_schema);
    g_autofree char *cpuinfo = sysroot_read("/proc/cpuinfo");
    g_autoptr(Cpus) online = cpus_online();
    g_autoptr(Cpus) allowed = cpus_allowed(process, online);
    identity_read_processor(machine, cpuinfo, cpus_first(online));
    topology_read(machine, online, cpuinfo);
    g_autoptr(GPtrArray) own = cpuid ? NULL : own_cpuid(machine);
    cpuid_describe(cpuid ?: own, machine);
    processor_look_up(machine);
    identity_read_system(machine, cpuinfo);
    read_limits(machine, process, allowed);
    g_autoptr(Cpus) sample = detail == DETAIL_BRIEF ? sample_of(allowed) : NULL;
    survey(machine, sample ?: online);
    settings_read(machine, sample ?: online, cpuinfo, detail == DETAIL_FULL);
    if (detail == DETAIL_BRIEF) return machine;
    monitors_read_pmus(machine, cpuinfo, cpuid ?: own);
    monitors_read_sensors(machine);
    if (sysroot_is_host()) time_clocks(machine);
    return machine;
}

Machine *machine_describe_dump(const GPtrArray *cpuid) {
    Machine *machine = schema_create(&machine_schema);
    cpuid_describe(cpuid, machine);
    processor_look_up(machine);
    return machine;
}
