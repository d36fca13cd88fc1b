/* The settings that are more than a file's text. */
#include "linux/sysroot.h"
#include "machine/paths.h"
#include "machine/settings.h"
#include "machine/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CPUFREQ CPU_ROOT "/cpu%d/cpufreq/"

/* How many bytes it read, or -1 with errno set. */
static ssize_t read_bytes(const char *path, off_t offset, void *bytes, size_t size) {
    errno = ENOENT;
    g_autofree char *whole = sysroot_path("%s", path);
    const int file = path_is_inside(path) ? open(whole, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0) return -1;
    const ssize_t length = offset ? pread(file, bytes, size, offset) : read(file, bytes, size);
    const int cause = errno;
    close(file);
    errno = cause;
    return length;
}

static char *not_read(SettingQuery *query) {
    query->refused = errno == EACCES || errno == EPERM;
    return NULL;
}

static char *clock_range(SettingQuery *query) {
    const char *low = machine_setting(query->machine, "min-frequency");
    const char *high = machine_setting(query->machine, "max-frequency");
    return low && high ? g_strdup(g_str_equal(low, high) ? "fixed" : "variable") : NULL;
}

/* cpuinfo_max_freq may include turbo, which scaling_max_freq rightly leaves out; so the base clock is the yardstick.
 * acpi-cpufreq lists it first, 1 MHz high. */
static int64_t base_khz(const Machine *machine, int cpu) {
    const int64_t listed = sysroot_read_integer(0, CPUFREQ "scaling_available_frequencies", cpu);
    const int64_t rated =
        machine->nominal_hz > 0 && !machine->core_kinds->len ? (int64_t)(machine->nominal_hz / 1e3) : 0;
    return sysroot_read_integer(0, CPUFREQ "base_frequency", cpu) ?: listed ?: rated;
}

static char *clock_cap(SettingQuery *query) {
    bool known = false;
    for (EACH_CPU(cpu, query->cpus)) {
        const int64_t ceiling = sysroot_read_integer(0, CPUFREQ "scaling_max_freq", cpu);
        if (ceiling <= 0) break;
        const bool at_top = ceiling >= sysroot_read_integer(INT64_MAX, CPUFREQ "cpuinfo_max_freq", cpu);
        const int64_t base = at_top ? ceiling : base_khz(query->machine, cpu);
        if (ceiling < 0.98 * base) return g_strdup_printf("%" PRId64 " MHz", ceiling / 1000);
        known |= base > 0;
    }
    return known ? g_strdup("none") : NULL;
}

/* A mouse's battery is a power supply too, with a scope of "Device". */
static char *power_source(SettingQuery *query G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) supplies = paths_matching("/sys/class/power_supply/*", NULL);
    bool unplugged = false;
    FOR_EACH (const char, supply, supplies) {
        g_autofree char *type = sysroot_read("%s/type", supply);
        g_autofree char *scope = sysroot_read("%s/scope", supply);
        const int64_t online = sysroot_read_integer(UNKNOWN, "%s/online", supply);
        if (!g_strcmp0(type, "Battery") || !g_strcmp0(scope, "Device")) continue;
        if (online > 0) return g_strdup("mains");
        unplugged |= online == 0 && !g_strcmp0(type, "Mains");
    }
    return unplugged ? g_strdup("battery") : NULL;
}

bool settings_read_msr(int cpu, uint32_t number, uint64_t *value) {
    g_autofree char *path = g_strdup_printf("/dev/cpu/%d/msr", cpu);
    return read_bytes(path, number, value, sizeof *value) == sizeof *value;
}

/* The argument is "REGISTER SHIFT MASK". A hypervisor's answer would be made up. */
static char *intel_msr(SettingQuery *query) {
    int number, shift, mask;
    uint64_t value;
    if (g_strcmp0(query->machine->vendor, "GenuineIntel") != 0 || query->machine->hypervisor) return NULL;
    if (sscanf(query->argument, "%i %i %i", &number, &shift, &mask) != 3) return NULL;
    if (!settings_read_msr(cpus_first(query->cpus), number, &value)) return not_read(query);
    return g_strdup_printf("%#" PRIx64, value >> shift & mask);
}

/* The device gives the least of all requests as a binary integer. A snapshot may hold it as text. */
static char *latency_limit(SettingQuery *query) {
    enum { NO_REQUEST = 2000000000 };
    char bytes[32] = "";
    const ssize_t length = read_bytes("/dev/cpu_dma_latency", 0, bytes, sizeof bytes - 1);
    if (length <= 0) return length < 0 ? not_read(query) : NULL;
    const bool is_text = g_ascii_isdigit(*bytes) && strspn(bytes, "0123456789 \r\n") == (size_t)length;
    int32_t binary;
    memcpy(&binary, bytes, sizeof binary);
    const int64_t limit = is_text ? g_ascii_strtoll(bytes, NULL, 10) : length == sizeof binary ? binary : UNKNOWN;
    if (limit < 0) return NULL;
    return limit >= NO_REQUEST ? g_strdup("none") : g_strdup_printf("%" PRId64, limit);
}

/* The force_latency of the last of these profiles to have one, itself or through those that it includes. */
static char *tuned_force_latency(const char *profiles, int *budget) {
    static const char *const homes[] = {"/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles",
                                        "/usr/lib/tuned"};
    g_auto(GStrv) names = g_strsplit_set(profiles ?: "", " ,;", -1);
    for (guint i = g_strv_length(names); i-- > 0;) {
        if (!*names[i] || strchr(names[i], '/') || --*budget < 0) continue;
        g_autofree char *text = NULL;
        for (size_t home = 0; home < G_N_ELEMENTS(homes) && !text; home++)
            text = sysroot_read("%s/%s/tuned.conf", homes[home], names[i]);
        g_autofree char *included = keyed_text(text, "include");
        char *latency = keyed_text(text, "force_latency") ?: tuned_force_latency(included, budget);
        if (latency) return latency;
    }
    return NULL;
}

/* It is a number, or a state whose latency is meant: "cstate.id_no_zero:1|3". That form stays text, and allows the
 * state that it names. */
static char *tuned_latency_limit(SettingQuery *query) {
    int budget = 32; /* profiles may include each other */
    return tuned_force_latency(machine_setting(query->machine, "tuned-profile"), &budget);
}

static char *cpu_flag(SettingQuery *query) {
    g_autofree char *flags = keyed_text(query->cpuinfo, "flags");
    return flags ? g_strdup(text_has_word(flags, query->argument) ? "yes" : "no") : NULL;
}

static char *wake_up_latency(SettingQuery *query) {
    const int64_t limit = latency_limit_us(query->machine, NULL);
    int64_t slowest = UNKNOWN;
    FOR_EACH (const IdleState, state, query->machine->idle_states)
        if (!state->disabled && (limit == UNKNOWN || state->exit_latency_us <= limit))
            slowest = MAX(slowest, state->exit_latency_us);
    return slowest >= 0 ? g_strdup_printf("%" PRId64, slowest) : NULL;
}

/* Where the kernel cannot control SMT, its flag for it says nothing. */
static char *smt(SettingQuery *query) {
    const Machine *machine = query->machine;
    g_autofree char *control = sysroot_read(CPU_ROOT "/smt/control");
    const bool flagged = g_strcmp0(control, "notimplemented") != 0;
    const int64_t active = flagged ? sysroot_read_integer(UNKNOWN, CPU_ROOT "/smt/active") : UNKNOWN;
    if (active == 0 || text_has_word(control, "off") || text_has_word(control, "forceoff")) return g_strdup("off");
    if (machine->cores > 0) return g_strdup(machine->threads > machine->cores ? "on" : "off");
    return active > 0 ? g_strdup("on") : NULL;
}

static char *core_kinds(SettingQuery *query) {
    g_autoptr(Cpus) allowed = cpus_from_list(query->machine->allowed_cpus);
    int in_use = 0;
    FOR_EACH (const CoreKind, kind, query->machine->core_kinds) {
        g_autoptr(Cpus) members = cpus_from_list(kind->cpus);
        in_use += cpus_overlap(members, allowed);
    }
    return in_use ? g_strdup(in_use > 1 ? "several" : "one") : NULL;
}

static char *affinity(SettingQuery *query) {
    const Machine *machine = query->machine;
    if (machine->threads < 2) return NULL;
    return g_strdup(machine->allowed_threads < machine->threads ? "pinned" : "any CPU");
}

static char *status_field(SettingQuery *query) {
    g_autofree char *status = sysroot_read("/proc/self/status");
    return keyed_text(status, query->argument);
}

static char *interrupts(SettingQuery *query) {
    g_autoptr(Cpus) allowed = cpus_from_list(query->machine->allowed_cpus);
    g_autoptr(GPtrArray) paths = paths_matching("/proc/irq/[0-9]*/smp_affinity", NULL);
    int count = 0;
    FOR_EACH (const char, path, paths) {
        g_autofree char *mask = sysroot_read("%s", path);
        g_autoptr(Cpus) targets = cpus_from_mask(mask);
        count += cpus_overlap(targets, allowed);
    }
    return paths->len ? g_strdup_printf("%d", count) : NULL;
}

/* By the files that a daemon leaves. A container sees none of its host's, and a snapshot may have left them out. */
static char *running(SettingQuery *query) {
    g_auto(GStrv) patterns = g_strsplit(query->argument, ";", -1);
    for (char **pattern = patterns; *pattern; pattern++) {
        g_autoptr(GPtrArray) paths = paths_matching(*pattern, NULL);
        if (paths->len) return g_strdup("on");
    }
    return path_is_inside("/run") && !query->machine->container ? g_strdup("off") : NULL;
}

static char *swap(SettingQuery *query G_GNUC_UNUSED) {
    g_autofree char *table = sysroot_read("/proc/swaps");
    return table && *table ? g_strdup(strchr(table, '\n') ? "on" : "off") : NULL;
}

/* SMBIOS has a record of type 17 for each slot, with a size of zero when it is empty. */
static char *memory_modules(SettingQuery *query) {
    enum { SIZE_OFFSET = 0x0c };
    g_autoptr(GPtrArray) slots = paths_matching("/sys/firmware/dmi/entries/17-*/raw", NULL);
    int filled = 0;
    FOR_EACH (const char, slot, slots) {
        uint16_t size;
        if (read_bytes(slot, SIZE_OFFSET, &size, sizeof size) != sizeof size) return not_read(query);
        filled += size != 0;
    }
    return slots->len ? g_strdup_printf("%d of %u", filled, slots->len) : NULL;
}

static char *cpu_quota(SettingQuery *query) {
    if (query->machine->cpu_quota > 0) return g_strdup_printf("%.3g CPUs", query->machine->cpu_quota);
    return path_is_inside("/sys/fs/cgroup") ? g_strdup("none") : NULL;
}

SettingReader setting_reader(const char *name) {
#define READER(function) \
    { #function, function }
    static const struct {
        const char *name;
        SettingReader read;
    } readers[] = {READER(clock_range),    READER(clock_cap),       READER(power_source),
                   READER(intel_msr),      READER(latency_limit),   READER(tuned_latency_limit),
                   READER(cpu_flag),       READER(wake_up_latency), READER(smt),
                   READER(core_kinds),     READER(affinity),        READER(status_field),
                   READER(interrupts),     READER(running),         READER(swap),
                   READER(memory_modules), READER(cpu_quota)};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (g_str_equal(readers[i].name, name)) return readers[i].read;
    g_error("data/settings.ini names no reader: %s", name);
}
