#include "machine/trial.h"

#include "arch/probes.h"
#include "base/reals.h"
#include "linux/clock.h"
#include "linux/sysroot.h"
#include "machine/activity.h"
#include "machine/settings.h"
#include "machine/text.h"

#include <string.h>

#define WATCH_S 4e-3               /* between readings of the core */
#define SHORTEST_INTERRUPTION 2e-6 /* a cache or TLB miss in the loop itself stays below this */
#define NARROWED 0.75              /* of the core's usual width */

enum { PROBES_IN_A_READING = 3, MSR_SMI_COUNT = 0x34 };

CoreReading trial_read_core(void) {
    double clock_hz = 0, nops_per_s = 0;
    for (int i = 0; i < PROBES_IN_A_READING; i++) {
        clock_hz = fmax(clock_hz, probe_clock_hz());
        nops_per_s = fmax(nops_per_s, probe_nops_per_s());
    }
    return (CoreReading){clock_hz, nops_per_s / clock_hz};
}

/* With a slow clock source, reading the time is itself a gap. */
static double shortest_interruption_s(void) {
    double quickest = INFINITY;
    for (int i = 0; i < 100; i++) {
        const double start = now_s();
        quickest = fmin(quickest, now_s() - start);
    }
    return fmax(SHORTEST_INTERRUPTION, 10 * quickest);
}

/* A thread that does nothing but read the time sees a gap whenever it was not running. */
static void watch(double threshold_s, GArray *gaps, PinnedTrial *trial) {
    const double start = now_s();
    double last = start;
    while (last - start < WATCH_S) {
        const double now = now_s(), gap = now - last;
        last = now;
        if (gap < threshold_s) continue;
        reals_add(gaps, gap);
        trial->interrupted_s += gap;
    }
    trial->watched_s += last - start;
}

static void summarise(PinnedTrial *trial, GArray *clocks, GArray *widths, GArray *gaps) {
    trial->clock_low_hz = reals_quantile(clocks, 0.1);
    trial->clock_hz = reals_quantile(clocks, 0.5);
    trial->clock_high_hz = reals_quantile(clocks, 0.9);
    trial->nops_per_cycle = reals_quantile(widths, 0.9);
    guint narrowed = 0;
    for (guint i = 0; i < widths->len; i++) narrowed += reals_values(widths)[i] < NARROWED * trial->nops_per_cycle;
    trial->narrowed_share = ratio(narrowed, widths->len);
    trial->interruptions = gaps->len;
    trial->p99_interruption_s = reals_quantile(gaps, 0.99);
    trial->worst_interruption_s = reals_quantile(gaps, 1);
}

static void spin(void *context) {
    PinnedTrial *trial = context;
    g_autoptr(GArray) clocks = reals_create();
    g_autoptr(GArray) widths = reals_create();
    g_autoptr(GArray) gaps = reals_create();
    const double threshold_s = shortest_interruption_s(), end = now_s() + trial->seconds;
    trial->watched_s = trial->interrupted_s = 0;
    do {
        watch(threshold_s, gaps, trial);
        const CoreReading reading = trial_read_core();
        reals_add(clocks, reading.clock_hz);
        reals_add(widths, reading.nops_per_cycle);
    } while (now_s() < end);
    summarise(trial, clocks, widths, gaps);
}

/* /proc/interrupts has a column for each online CPU; the row is x86's. */
static int64_t count_shootdowns(int cpu) {
    g_autofree char *table = sysroot_read("/proc/interrupts");
    g_autoptr(Cpus) online = cpus_online();
    char *at = table ? strstr(table, " TLB:") : NULL;
    if (!at) return UNKNOWN;
    at += strlen(" TLB:");
    for (EACH_CPU(column, online)) {
        const int64_t count = g_ascii_strtoll(at, &at, 10);
        if (column == cpu) return count;
    }
    return UNKNOWN;
}

static int64_t count_firmware_interrupts(const Machine *machine, int cpu) {
    uint64_t count;
    const bool has_counter = !g_strcmp0(machine->vendor, "GenuineIntel") && !machine->hypervisor;
    return has_counter && settings_read_msr(cpu, MSR_SMI_COUNT, &count) ? (int64_t)(uint32_t)count : UNKNOWN;
}

/* The last allowed CPU of the fastest kind: the first CPU of all does the kernel's housekeeping. */
static int choose_cpu(const Machine *machine) {
    g_autoptr(Cpus) allowed = cpus_from_list(machine->allowed_cpus);
    g_autoptr(Cpus) fastest = cpus_of_fastest_kind(machine);
    cpus_prefer(allowed, fastest);
    return cpus_last(allowed);
}

void trial_run(Machine *machine, double seconds) {
    const int cpu = choose_cpu(machine);
    if (cpu < 0) return;
    PinnedTrial *trial = schema_create(&pinned_trial_schema);
    trial->cpu = cpu;
    trial->seconds = seconds;
    g_autoptr(Cpus) occupied = cpus_only(cpu);
    const int64_t shootdowns = count_shootdowns(cpu), firmware = count_firmware_interrupts(machine, cpu);
    Activity *activity = activity_begin(machine, 0, occupied);
    const bool ran = cpus_call_on(cpu, spin, trial);
    activity_end(activity, machine);
    trial->tlb_shootdowns = activity_rise(shootdowns, count_shootdowns(cpu));
    trial->firmware_interrupts = activity_rise(firmware, count_firmware_interrupts(machine, cpu));
    if (ran) machine->trial = g_steal_pointer(&trial);
    schema_destroy(&pinned_trial_schema, trial);
}
