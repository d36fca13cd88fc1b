/* Threads that are ready to run have no CPU: it is taken by other work, withheld by a quota, or stolen by the host. */
#include "diagnose/run/context.h"
#include "model/time_base.h"

extern const Rule cpu_starved_rule;

static double cpus_used(const Profile *profile) {
    return ratio(profile->own_s + profile->kernel_s, profile->window_s);
}

static bool fills_its_cpus(const Diagnosis *diagnosis) {
    const Machine *machine = diagnosis->run->machine;
    return machine && machine->allowed_threads > 0 && machine->allowed_threads < machine->threads &&
           cpus_used(diagnosis->profile) > thresholds.full_cpus * machine->allowed_threads;
}

static bool has_rivals(const Machine *machine) {
    return machine && machine->during.other_cpus > thresholds.rival_cpus;
}

/* Even on an idle machine, a runtime's helpers are woken on the CPU of the thread that wakes them, and queue there. */
static void attribution(Diagnosis *diagnosis) {
    const Starvation starved = starvation_of(diagnosis->run);
    const bool has_reason = starved.stolen_s + starved.throttled_s > thresholds.withheld_part * starved.total_s ||
                            fills_its_cpus(diagnosis) || has_rivals(diagnosis->run->machine);
    if (starved.total_s >= (has_reason ? NOTABLE_SHARE : thresholds.queued_for_no_reason) * diagnosis->total_s)
        attribute_site(diagnosis, &cpu_starved_rule, NULL, NULL, starved.total_s, CONFIDENCE_SHOWN);
}

static void explain_queue(const Diagnosis *diagnosis, double queued_s, Finding *finding) {
    const Machine *machine = diagnosis->run->machine;
    texts_add(finding->evidence, "Its threads were ready to run but had no CPU for %s, and used %.1f CPUs on average.",
              format_seconds(queued_s).text, cpus_used(diagnosis->profile));
    if (fills_its_cpus(diagnosis)) {
        texts_add(finding->evidence, "It filled the %d of the machine's %d CPUs that it was allowed.",
                  (int)machine->allowed_threads, (int)machine->threads);
        advise(finding, "widen its affinity mask or cpuset, or run fewer threads.");
    } else if (has_rivals(machine)) {
        texts_add(finding->evidence, "Other work kept %.1f of its CPUs busy.", machine->during.other_cpus);
        advise(finding, "stop or move the other work, or give this program CPUs of its own.");
    } else if (!machine) {
        advise(finding,
               "look for other work on its CPUs, a CPU quota, or an affinity mask. A recording does not say which.");
    } else {
        texts_add(finding->evidence, "What they queued behind was not seen.");
        advise(finding, "see which CPUs they run on (ps -L -o tid,psr -p PID). They may pin themselves to the same "
                        "one, or be woken on one that is busy.");
    }
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Starvation starved = starvation_of(diagnosis->run);
    finding->source = SOURCE_COUNTED;
    if (starved.stolen_s > starved.total_s / 2) {
        texts_add(finding->evidence, "The host ran other guests for %.0f%% of the time that this VM wanted a CPU.",
                  100 * diagnosis->run->machine->during.steal_share);
        advise(finding, "move to dedicated vCPUs or a quieter host; on a burstable instance, check its credits.");
    } else if (starved.throttled_s > thresholds.withheld_part * starved.total_s) {
        texts_add(finding->evidence, "Its cgroup, which may use %.2f CPUs, was throttled for %s.",
                  diagnosis->run->machine->cpu_quota, format_seconds(starved.throttled_s).text);
        advise(finding, "raise the CPU limit (cpu.max, or the container's), or run no more threads than it allows.");
    } else {
        explain_queue(diagnosis, starved.total_s - starved.stolen_s, finding);
    }
}

const Rule cpu_starved_rule = {.cause = "cpu-starved", .attribute_run = attribution, .explain = explain};
