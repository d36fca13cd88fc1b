#include "machine/monitors.h"

#include "linux/sysroot.h"
#include "machine/cpuid.h"
#include "machine/paths.h"
#include "machine/text.h"

#include <fnmatch.h>
#include <string.h>

#define PMU_ROOT "/sys/bus/event_source/devices"

/* What a PMU offers follows from its name, or from a file that it has only then. */
static const struct {
    const char *pmus, *file, *offer;
} offers[] = {
    {"cpu*", NULL, "core counters"},
    {"arm*pmu*", NULL, "core counters"},
    {"armv[789]*", NULL, "core counters"},
    {"apple_*_pmu", NULL, "core counters"},
    {"cpu*", "events/slots", "top-down slots"},
    {"cpu*", "events/mem-loads", "load latency"},
    {"cpu*", "caps/branches", "LBR"},
    {"ibs_*", NULL, "IBS"},
    {"arm_spe*", NULL, "SPE"},
    {"intel_pt", NULL, "Processor Trace"},
    {"intel_bts", NULL, "branch trace"},
    {"cs_etm", NULL, "CoreSight"},
    {"power*", NULL, "energy"},
    {"cstate_*", NULL, "idle residency"},
    {"msr", "events/aperf", "actual clock"},
    {"msr", "events/smi", "firmware interrupts"},
    {"uncore_imc*", NULL, "memory traffic"},
    {"amd_umc*", NULL, "memory traffic"},
};

static void offer(PmuDescription *pmu, const char *what) {
    if (!g_ptr_array_find_with_equal_func(pmu->offers, what, g_str_equal, NULL))
        g_ptr_array_add(pmu->offers, g_strdup(what));
}

/* uncore_cha_0 to uncore_cha_39 are one entry. */
static PmuDescription *count_pmu(Machine *machine, const char *name) {
    const char *suffix = strrchr(name, '_');
    g_autofree char *family =
        suffix && number_after(suffix, "_") >= 0 ? g_strndup(name, suffix - name) : g_strdup(name);
    PmuDescription *pmu = NULL;
    FOR_EACH (PmuDescription, known, machine->pmus)
        if (g_str_equal(known->name, family)) pmu = known;
    if (!pmu) {
        pmu = schema_append(machine->pmus, &pmu_description_schema);
        pmu->name = g_steal_pointer(&family);
    }
    pmu->instances++;
    return pmu;
}

static void count_counters(PmuDescription *pmu, const CpuidCpu *cpu) {
    const CpuidRegisters intel = cpuid_leaf(cpu, 0xa, 0), amd = cpuid_leaf(cpu, 0x80000022, 0);
    if (cpuid_bits(intel.eax, 7, 0)) {
        pmu->counters = cpuid_bits(intel.eax, 15, 8);
        pmu->fixed_counters = cpuid_bits(intel.edx, 4, 0);
    } else if (cpuid_bits(amd.eax, 0, 0)) {
        pmu->counters = cpuid_bits(amd.ebx, 3, 0);
    } else if (cpuid_bits(cpuid_leaf(cpu, 0x80000001, 0).ecx, 23, 23)) {
        pmu->counters = 6; /* what AMD's "core counter extensions" means */
    }
}

static void describe_core_pmu(const Machine *machine, PmuDescription *pmu, const GPtrArray *cpuid) {
    g_autofree char *list = sysroot_read(PMU_ROOT "/%s/cpus", pmu->name);
    g_autoptr(Cpus) served = cpus_from_list(list);
    FOR_EACH (const CpuidCpu, cpu, cpuid)
        if (pmu->counters == UNKNOWN && (!list || cpus_has(served, cpu->number))) count_counters(pmu, cpu);
    if (!g_strcmp0(machine->vendor, "GenuineIntel") &&
        sysroot_read_integer(0, PMU_ROOT "/%s/caps/max_precise", pmu->name) > 0)
        offer(pmu, "PEBS");
}

static void describe_pmu(Machine *machine, const char *name, const GPtrArray *cpuid) {
    PmuDescription *pmu = count_pmu(machine, name);
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++) {
        g_autofree char *path = g_strdup_printf(PMU_ROOT "/%s/%s", name, offers[i].file ?: "");
        if (fnmatch(offers[i].pmus, name, 0) == 0 && path_is_inside(path)) offer(pmu, offers[i].offer);
    }
    if (g_str_has_prefix(name, "cpu")) describe_core_pmu(machine, pmu, cpuid);
}

/* Not a PMU to the kernel, but the same kind of help. Arm has no flag for it, so it shows only once mounted. */
static void describe_resctrl(Machine *machine, const char *cpuinfo) {
    g_autofree char *flags = keyed_text(cpuinfo, "flags");
    const bool mounted = path_is_inside("/sys/fs/resctrl/info");
    const bool monitors = text_has_word(flags, "cqm_llc") || path_is_inside("/sys/fs/resctrl/info/L3_MON");
    const bool allocates = text_has_word(flags, "rdt_a") || path_is_inside("/sys/fs/resctrl/info/L3");
    if (!mounted && !monitors && !allocates) return;
    PmuDescription *resctrl = count_pmu(machine, "resctrl");
    offer(resctrl, flags ? "RDT" : "MPAM");
    if (monitors) offer(resctrl, "cache monitoring");
    if (allocates) offer(resctrl, "cache allocation");
}

void monitors_read_pmus(Machine *machine, const char *cpuinfo, const GPtrArray *cpuid) {
    g_autoptr(GPtrArray) names = sysroot_list(PMU_ROOT);
    FOR_EACH (const char, name, names) describe_pmu(machine, name, cpuid);
    describe_resctrl(machine, cpuinfo);
}

static void add_sensor(Machine *machine, const char *name, const char *label, const char *path) {
    const int64_t millidegrees = sysroot_read_integer(INT64_MIN, "%s", path);
    if (millidegrees == INT64_MIN) return;
    Sensor *sensor = schema_append(machine->sensors, &sensor_schema);
    sensor->name = g_strjoin(" ", name, label, NULL);
    sensor->celsius = millidegrees / 1e3;
}

/* Only the CPU's own, and of those only the first, which is the package's: reading a disk's sensor wakes the disk, and
 * reading a core's interrupts the core. */
void monitors_read_sensors(Machine *machine) {
    g_autoptr(GPtrArray) chips = paths_matching("/sys/class/hwmon/hwmon*", NULL);
    FOR_EACH (const char, chip, chips) {
        g_autofree char *name = sysroot_read("%s/name", chip);
        if (!name ||
            !(text_has_word("coretemp k10temp zenpower apm_xgene", name) || strstr(name, "cpu") || strstr(name, "soc")))
            continue;
        g_autofree char *label = sysroot_read("%s/temp1_label", chip);
        g_autofree char *path = g_strconcat(chip, "/temp1_input", NULL);
        add_sensor(machine, name, label, path);
    }
    if (machine->sensors->len) return;
    g_autoptr(GPtrArray) zones = paths_matching("/sys/class/thermal/thermal_zone[0-3]", NULL);
    FOR_EACH (const char, zone, zones) {
        g_autofree char *type = sysroot_read("%s/type", zone);
        g_autofree char *path = g_strconcat(zone, "/temp", NULL);
        add_sensor(machine, type ?: "thermal zone", NULL, path);
    }
}
