#include "count/cpu_identity.h"

#include "linux/sysroot.h"
#include "machine/cpus.h"

#include <inttypes.h>
#include <string.h>

char *cpu_identity(int cpu) {
    char *midr = sysroot_read(CPU_ROOT "/cpu%d/regs/identification/midr_el1", cpu);
    if (midr) return midr;
    g_autofree char *info = sysroot_read("/proc/cpuinfo");
    g_autofree char *vendor = keyed_text(info, "vendor_id");
    if (!vendor) return NULL;
    return g_strdup_printf("%s-%" PRId64 "-%" PRIX64 "-%" PRIX64, vendor, keyed_integer(info, "cpu family"),
                           keyed_integer(info, "model"), keyed_integer(info, "stepping"));
}

bool cpu_is_virtual(void) {
    g_autofree char *info = sysroot_read("/proc/cpuinfo");
    return info && strstr(info, " hypervisor");
}

/* How many groups of CPUs like the first one's there are, if all are of that size. */
static double groups_like_first(const Cpus *online, const char *kind) {
    g_autoptr(Cpus) group = cpus_grouped_with(cpus_first(online), kind);
    return cpus_is_empty(group) ? NAN : (double)cpus_count(online) / cpus_count(group);
}

Constants machine_constants(void) {
    g_autoptr(Cpus) online = cpus_online();
    Constants constants = CONSTANTS_UNKNOWN;
    constants.num_cpus = cpus_count(online) ?: NAN;
    constants.num_cores = groups_like_first(online, "thread_siblings");
    constants.num_packages = groups_like_first(online, "core_siblings");
    constants.smt_on = constants.num_cores < constants.num_cpus;
    return constants;
}
