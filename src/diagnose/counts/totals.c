#include "diagnose/counts/totals.h"

#include "metrics/spelling.h"
#include "model/machine.h"

#include <string.h>

const Penalty penalties[PENALTY_KINDS] = {
    /* The pipeline's depth, and more when the branch waited for a load. */
    [PENALTY_BRANCH] = {MEANS_BRANCH_MISSES, "branch mispredicts", "branch-mispredict", 10, 16, 40},
    /* From ten misses in flight to one alone. */
    [PENALTY_LLC] = {MEANS_LLC_MISSES, "last-level cache misses", "cache-miss", 20, 100, 400},
    [PENALTY_CACHE] = {MEANS_CACHE_MISSES, "cache misses", "cache-miss", 8, 50, 400},
    [PENALTY_L2] = {MEANS_L2_MISSES, "L2 misses", "cache-miss", 5, 30, 400},
    /* Most hit L2 and are hidden, but nothing says how far the rest went. */
    [PENALTY_L1D] = {MEANS_L1D_MISSES, "L1d misses", "cache-miss", 1.5, 6, 200},
    [PENALTY_DTLB] = {MEANS_DTLB_MISSES, "dTLB misses", "tlb-miss", 7, 25, 150},
    [PENALTY_L1I] = {MEANS_L1I_MISSES, "instruction cache misses", "frontend", 3, 10, 50},
    [PENALTY_ITLB] = {MEANS_ITLB_MISSES, "iTLB misses", "frontend", 7, 30, 150},
    /* From mapping a page that is at hand to zeroing a huge one. */
    [PENALTY_PAGE_FAULT] = {MEANS_PAGE_FAULTS, "page faults", "page-faults", 1000, 4000, 150000, PAID_IN_KERNEL},
    [PENALTY_SWITCH] = {MEANS_CONTEXT_SWITCHES, "context switches", "syscalls", 3000, 9000, 60000, PAID_IN_KERNEL},
};

#define MOST_IPC 16

static bool is_of_arm(const Run *run) {
    if (run->machine && run->machine->architecture) return g_str_equal(run->machine->architecture, "aarch64");
    FOR_EACH (const Count, count, run->counts)
        if (g_regex_match_simple("^(armv|raw-|(l[123][di]_(cache|tlb)|stall_(front|back)end|[di]tlb_walk)(_|:|$))",
                                 count->name, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return true;
    return false;
}

/* On Arm the kernel's generic TLB events count refills of the first level, which mostly hit the second. */
const Count *totals_count(const Run *run, CountMeaning meaning) {
    const Count *count = count_meaning(run->counts, meaning);
    const bool generic_tlb = count && g_str_has_suffix(spelling_of(count->name).key, "tlb-load-misses");
    return generic_tlb && is_of_arm(run) ? NULL : count;
}

static double value_of(const Run *run, CountMeaning meaning) {
    const Count *count = totals_count(run, meaning);
    /* Cachegrind has no prefetcher, so its misses say nothing about time. */
    return count && count->value >= 0 && count->source != SOURCE_SIMULATED ? count->value : NAN;
}

static double positive(double value) {
    return value > 0 ? value : NAN;
}

/* For one program cpu-clock is task-clock under another name. */
static double cpu_seconds(const Run *run) {
    double clock_ms = value_of(run, MEANS_TASK_CLOCK);
    FOR_EACH (const Count, count, run->counts)
        if (isnan(clock_ms) && g_str_equal(spelling_of(count->name).key, "cpu-clock")) clock_ms = count->value;
    return positive(clock_ms > 0 ? clock_ms / 1000 : run->user_s + run->kernel_s);
}

static double printed(const Run *run, const char *name) {
    const Metric *metric = metric_principal(run->metrics, name);
    return metric && metric->source == SOURCE_IMPORTED ? positive(metric->value) : NAN;
}

static void fill(double *figure, double value) {
    if (isnan(*figure)) *figure = value;
}

static void fill_from_metrics(Totals *totals) {
    const Run *run = totals->run;
    const double hz = printed(run, "clock_ghz") * 1e9, cpus = printed(run, "cpus_used");
    totals->ipc = totals->instructions / totals->cycles;
    if (totals->ipc > MOST_IPC) totals->ipc = totals->instructions = NAN;
    fill(&totals->ipc, printed(run, "ipc"));
    fill(&totals->cycles, totals->instructions / totals->ipc);
    if (!totals->system_wide) {
        fill(&totals->cpu_s, totals->cycles / hz);
        fill(&totals->cpu_s, totals->elapsed_s * cpus);
        fill(&totals->elapsed_s, totals->cpu_s / cpus);
    }
    fill(&totals->cycles, totals->cpu_s * hz);
    fill(&totals->instructions, totals->cycles * totals->ipc);
}

Totals totals_of(const Run *run) {
    const Count *work = count_meaning(run->counts, MEANS_CYCLES) ?: count_meaning(run->counts, MEANS_INSTRUCTIONS);
    Totals totals = {.run = run,
                     .scale = 1,
                     .elapsed_s = positive(run->elapsed_s),
                     .variation = run->counting ? run->counting->elapsed_variation : NAN,
                     .cycles = positive(value_of(run, MEANS_CYCLES)),
                     .instructions = positive(value_of(run, MEANS_INSTRUCTIONS)),
                     .user_only =
                         work && (*spelling_of(work->name).privilege == 'u' || work->source == SOURCE_ESTIMATED),
                     .system_wide = run->counting && run->counting->whole_cpus};
    totals.cpu_s = totals.system_wide ? NAN : cpu_seconds(run);
    fill_from_metrics(&totals);
    /* The kernel splits CPU time by sampling, so its two parts are trusted for the proportion alone. */
    totals.kernel_s = totals.cpu_s * run->kernel_s / (run->user_s + run->kernel_s);
    totals.user_s = totals.cpu_s - totals.kernel_s;
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++)
        totals.events[kind] = value_of(run, penalties[kind].meaning);
    return totals;
}

double totals_counted_s(const Totals *totals) {
    return totals->user_only && totals->user_s > 0 && !(totals->cycles > FASTEST_HZ * totals->user_s) ? totals->user_s
                                                                                                      : totals->cpu_s;
}

double totals_hz(const Totals *totals) {
    const double hz = totals->cycles / totals_counted_s(totals);
    return hz > 0 && hz <= FASTEST_HZ ? hz : USUAL_HZ;
}

void totals_scale(Totals *totals, double factor) {
    double *amounts[] = {&totals->elapsed_s, &totals->cpu_s,        &totals->user_s, &totals->kernel_s,
                         &totals->cycles,    &totals->instructions, &totals->scale};
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) *amounts[i] *= factor;
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++) totals->events[kind] *= factor;
}

double totals_metric(const Totals *totals, const char *name) {
    const Metric *metric = metric_principal(totals->run->metrics, name);
    return metric ? metric->value : NAN;
}

double totals_backend_share(const Totals *totals) {
    const double bound = totals_metric(totals, "backend_bound");
    return isnan(bound) ? totals_metric(totals, "backend_stall_share") : bound;
}

bool totals_parallel(const Totals *totals) {
    if (isnan(totals->cpu_s)) return !totals->system_wide && totals->cycles > FASTEST_HZ * totals->elapsed_s;
    return totals->cpu_s > 1.3 * totals->elapsed_s;
}
