/* What the pinned trial and the readings around it say against measuring here. */
#include "diagnose/machine/settings.h"

#include "base/units.h"

#include <inttypes.h>

/* How much of each disturbance a goal puts up with. */
static const struct {
    double clock_spread, interrupted_share, worst_interruption_s, steal_share, shared_core_share;
} tolerated[GOAL_COUNT] = {
    [GOAL_REPEATABLE] = {0.05, 0.03, INFINITY, 0.02, 0.10},
    [GOAL_LATENCY] = {0.10, 0.01, 100e-6, 0.02, 0.10},
    [GOAL_THROUGHPUT] = {INFINITY, 0.05, INFINITY, 0.05, 0.25},
};

#define OTHER_LOAD_CPUS 0.25
#define OTHER_LOAD_SHARE 0.05
#define HALVED 0.65    /* of the published width: well above a half, and below what any core reaches alone */
#define WIDEST_CORE 16 /* more NOPs a cycle than this, and an emulator is skipping them */

static Finding *add(GPtrArray *findings, const char *cause, Confidence confidence, const char *title,
                    const char *advice) {
    Finding *finding = finding_add(findings, cause, NAN, confidence);
    finding->source = SOURCE_COUNTED;
    finding->title = g_strdup(title);
    finding->advice = g_strdup(advice);
    return finding;
}

static bool may_share_cores(const Machine *machine) {
    return machine_has_smt(machine) || (machine->hypervisor && g_strcmp0(machine->architecture, "x86_64") == 0);
}

bool core_is_shared(const Machine *machine, double nops_per_cycle) {
    return may_share_cores(machine) && nops_per_cycle < HALVED * machine->issue_width;
}

static void judge_clock(const Machine *machine, Goal goal, GPtrArray *findings) {
    const PinnedTrial *trial = machine->trial;
    if (machine->during.thermal_throttles > 0) {
        Finding *heat =
            add(findings, "frequency", CONFIDENCE_SHOWN, "The CPU overheats", "cool it, or turn turbo off.");
        texts_add(heat->evidence, "It throttled itself %" PRId64 " times.", machine->during.thermal_throttles);
    }
    if (!(trial->clock_high_hz - trial->clock_low_hz > tolerated[goal].clock_spread * trial->clock_hz)) return;
    Finding *finding = add(findings, "frequency", CONFIDENCE_SHOWN, "The clock is unsteady",
                           machine->hypervisor ? "the host sets the clock, so interleave and repeat what you compare."
                                               : "sudo cpuwhy tune -- COMMAND");
    texts_add(finding->evidence, "A tenth of the readings were below %.2f GHz, and a tenth above %.2f GHz.",
              trial->clock_low_hz / 1e9, trial->clock_high_hz / 1e9);
}

static void judge_interruptions(const PinnedTrial *trial, Goal goal, GPtrArray *findings) {
    const double share = ratio(trial->interrupted_s, trial->watched_s);
    if (!(share > tolerated[goal].interrupted_share ||
          trial->worst_interruption_s > tolerated[goal].worst_interruption_s))
        return;
    Finding *finding = add(findings, "cpu-starved", CONFIDENCE_SHOWN, "A pinned thread is interrupted",
                           "stop other work, and move interrupts away: sudo cpuwhy tune --for latency -- COMMAND");
    texts_add(finding->evidence, "CPU %" PRId64 " was taken away %s times, for %.1f%% of the time and %s at worst.",
              trial->cpu, format_count(trial->interruptions).text, 100 * share,
              format_seconds(trial->worst_interruption_s).text);
    if (trial->firmware_interrupts > 0)
        texts_add(finding->evidence, "Firmware (SMI) took it %" PRId64 " times; only BIOS settings change that.",
                  trial->firmware_interrupts);
}

static void judge_competition(const Machine *machine, Goal goal, GPtrArray *findings) {
    const During *during = &machine->during;
    if (during->steal_share > tolerated[goal].steal_share)
        texts_add(add(findings, "cpu-starved", CONFIDENCE_SHOWN, "The host takes the CPUs away",
                      "use an instance with dedicated cores.")
                      ->evidence,
                  "%.0f%% of the time that the CPUs wanted was stolen.", 100 * during->steal_share);
    if (during->throttled_s > 0)
        texts_add(add(findings, "cpu-starved", CONFIDENCE_SHOWN, "The cgroup is throttled",
                      "raise the container's CPU limit, or limit it by CPUs (--cpuset-cpus) and not by time.")
                      ->evidence,
                  "It ran out of quota, and was stopped for %s.", format_seconds(during->throttled_s).text);
    if (during->other_cpus > fmax(OTHER_LOAD_CPUS, OTHER_LOAD_SHARE * machine->allowed_threads))
        texts_add(add(findings, "cpu-starved", CONFIDENCE_SHOWN, "Other work is running",
                      "wait for it to end, or stop it; top names it.")
                      ->evidence,
                  "It kept %.1f of the %" PRId64 " CPUs busy.", during->other_cpus, machine->allowed_threads);
}

static void show_narrowing(const Machine *machine, bool throughout, Finding *finding) {
    const PinnedTrial *trial = machine->trial;
    if (throughout)
        texts_add(finding->evidence,
                  "At best the core issued %.1f instructions a cycle, of the %" PRId64 " that it can.",
                  trial->nops_per_cycle, machine->issue_width);
    else
        texts_add(finding->evidence,
                  "In %.0f%% of the readings the core issued far fewer than its usual %.1f instructions a cycle.",
                  100 * trial->narrowed_share, trial->nops_per_cycle);
    texts_add(finding->evidence, "A tight loop may take up to twice as long from one run to the next.");
}

static void judge_sibling(const Machine *machine, Goal goal, GPtrArray *findings) {
    const PinnedTrial *trial = machine->trial;
    const double limit = tolerated[goal].shared_core_share, busy = machine->during.sibling_busy_share;
    const bool throughout = core_is_shared(machine, trial->nops_per_cycle);
    const bool at_times =
        may_share_cores(machine) && trial->nops_per_cycle < WIDEST_CORE && trial->narrowed_share > limit;
    if (!(busy > limit) && !throughout && !at_times) return;
    const bool hidden = machine->hypervisor && !machine_has_smt(machine);
    Finding *finding =
        add(findings, "smt-contention", busy > limit ? CONFIDENCE_SHOWN : CONFIDENCE_LIKELY,
            hidden ? "A sibling thread that the host hides is busy" : "The sibling thread is busy",
            hidden ? "use an instance with whole cores; failing that, interleave and repeat what you compare."
                   : "keep the sibling idle: sudo cpuwhy tune -- COMMAND");
    if (busy > limit)
        texts_add(finding->evidence, "The other thread of CPU %" PRId64 "'s core was busy for %.0f%% of the time.",
                  trial->cpu, 100 * busy);
    if (throughout || at_times) show_narrowing(machine, throughout, finding);
}

void judge_trial(const Machine *machine, Goal goal, GPtrArray *findings) {
    if (!machine->trial) return;
    if (!finding_find(findings, "smt-contention")) judge_sibling(machine, goal, findings);
    judge_competition(machine, goal, findings);
    judge_clock(machine, goal, findings);
    judge_interruptions(machine->trial, goal, findings);
}
