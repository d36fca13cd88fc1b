#include "profile/pace.h"

#include "linux/clock.h"
#include "linux/interrupt_cost.h"
#include "linux/sysroot.h"

#include <string.h>

#define SHORT_RUN_S 1.5 /* by then there are samples enough for a short run */
#define COST_SHARE 0.02 /* of the program's time; half that for one that was running already */
#define MOST_CREDIT_S 0.004
#define LONGEST_CHARGE_S 0.001 /* more is for loading a file's symbols, which is done once */
#define SWITCHES_S 0.00001     /* from a thread to cpuwhy and back, beside the interrupt that wakes it */
#define CALM_AFTER_S 0.05
#define CALM_LOOK_INTERVAL_S 0.02
#define WITH_SANDBOXES 1.3 /* times cpuwhy's own CPU time */
#define SPARE_CPUS 0.7
#define SMOOTHING_S 0.02
#define LONGEST_LOOK_INTERVAL_S 0.1

enum {
    MOST_BUSY_WHEN_FAST = 6, /* threads: one of cpuwhy's can unwind some 12,000 samples a second */
    MOST_BUSY_WHEN_MEDIUM = 30,
    RUNNING_A_CPU_WHEN_CROWDED = 4,
    SWITCHES_A_CPU_WHEN_SLOW = 4000, /* a second: each may stop and start a fast timer */
    FREQUENT_SWITCHES = 1000,
    MOST_SWITCHES_FOLLOWED = 40000, /* a second */
};

static double hand_over_s(void) {
    return SWITCHES_S + interrupt_cost_s();
}

void pacer_note_sample(Pacer *pacer, const Sample *sample, const StackWalk *walk) {
    const Runtime *runtime = process_runtime(sample->thread->process);
    const bool filled_copy = sample->record && sample->stack_bytes >= SHALLOW_STACK_BYTES;
    pacer->needs_deep_stacks |=
        runtime || (filled_copy && !walk->whole && sample->time_s > pacer->start_s + SHORT_RUN_S / 8);
    if (sample->still || (!sample->record && !pacer_has_spare_cpu(pacer)))
        pacer->credit_s -= hand_over_s() * (sample->record ? 1 : 2);
    pacer->still_share += ((runtime && runtime->needs_still) - pacer->still_share) / 4;
}

void pacer_charge(Pacer *pacer, double seconds) {
    if (pacer->holding) pacer->held_s += seconds;
    if (!pacer_has_spare_cpu(pacer))
        pacer->credit_s -= fmin(seconds, LONGEST_CHARGE_S) / (pacer->holding ? 1 : pacer->cpus);
}

bool pacer_is_switching(const Pacer *pacer) {
    return pacer->switches_per_s > SWITCHES_A_CPU_WHEN_SLOW && !pacer_has_spare_cpu(pacer) && !pacer_is_crowded(pacer);
}

bool pacer_has_spare_cpu(const Pacer *pacer) {
    /* Other threads are about to wake; and a service's clients may be on this machine. */
    const double needed = pacer->running + (pacer->switches_per_s > FREQUENT_SWITCHES ? 1 + pacer->attached : 0);
    return needed < pacer->cpus - 0.6 && !pacer->holding && !pacer->machine_is_full;
}

bool pacer_is_crowded(const Pacer *pacer) {
    return pacer->running > RUNNING_A_CPU_WHEN_CROWDED * pacer->cpus;
}

/* The second figure of /proc/uptime is the idle time of all CPUs, and far cheaper than /proc/stat. */
static void follow_machine(Pacer *pacer, double now) {
    if (!pacer->attached || now - pacer->unused_at_s < LONGEST_LOOK_INTERVAL_S) return;
    g_autofree char *uptime = sysroot_read("/proc/uptime");
    const char *idle = uptime ? strchr(uptime, ' ') : NULL;
    const double unused_s = g_ascii_strtod(idle ?: "", NULL) + WITH_SANDBOXES * clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    pacer->machine_is_full =
        idle && pacer->unused_at_s && unused_s - pacer->unused_s < SPARE_CPUS * (now - pacer->unused_at_s);
    pacer->unused_s = unused_s;
    pacer->unused_at_s = now;
}

static void follow_load(Pacer *pacer, const Concurrency *concurrency) {
    const double now = now_s();
    if (concurrency->running > RUNNING_A_CPU_WHEN_CROWDED * pacer->cpus)
        pacer->running = concurrency->running; /* there may be no next chance */
    pacer->running += (concurrency->running - pacer->running) * fmin((now - pacer->updated_s) / SMOOTHING_S, 1);
    pacer->credit_s = CLAMP(pacer->credit_s + (now - pacer->updated_s) * COST_SHARE / (1 + pacer->attached),
                            -MOST_CREDIT_S, MOST_CREDIT_S);
    pacer->updated_s = now;
    pacer->calm = concurrency->running && now - concurrency->blocked_at_s > CALM_AFTER_S;
    follow_machine(pacer, now);
    /* Without the scheduler's records, the total moves only at a look. */
    if (now - pacer->rated_s < 2 * (concurrency->switches == pacer->switches ? LONGEST_LOOK_INTERVAL_S : SMOOTHING_S))
        return;
    pacer->switches_per_s = (concurrency->switches - pacer->switches) / (now - pacer->rated_s);
    pacer->switches = concurrency->switches;
    pacer->rated_s = now;
}

/* It never goes back to the fastest. */
static Pace pace_for(const Pacer *pacer, const Sampler *sampler) {
    const double busy = fmin(pacer->running, pacer->cpus);
    const bool switches_often =
        sampler->sends_records && pacer->switches_per_s > SWITCHES_A_CPU_WHEN_SLOW * fmax(busy, 1);
    const bool is_long = now_s() - pacer->start_s > 3 * SHORT_RUN_S;
    if (pacer_is_crowded(pacer) && !pacer->needs_deep_stacks && !pacer->attached &&
        now_s() - pacer->start_s < SHORT_RUN_S)
        return PACE_CROWD;
    if (pacer_is_crowded(pacer) || busy > MOST_BUSY_WHEN_MEDIUM || switches_often) return PACE_SLOW;
    if (!sampler->sends_records && (is_long || (pacer->attached && !pacer_has_spare_cpu(pacer)))) return PACE_SLOW;
    const bool fast = pacer->pace == PACE_FAST && !pacer->attached && !pacer->needs_deep_stacks &&
                      busy <= MOST_BUSY_WHEN_FAST && now_s() - pacer->start_s < SHORT_RUN_S;
    return fast                                                                   ? PACE_FAST
           : pacer->credit_s > (pacer->pace == PACE_SLOW ? MOST_CREDIT_S / 4 : 0) ? PACE_MEDIUM
                                                                                  : PACE_SLOW;
}

void pacer_update(Pacer *pacer, const Concurrency *concurrency, Sampler *sampler) {
    follow_load(pacer, concurrency);
    sampler->pace = pacer->pace = pace_for(pacer, sampler);
    sampler->wants_prompt = pacer->still_share >= 0.5 && !pacer_is_crowded(pacer);
    sampler->wants_still = sampler->wants_prompt && sampler->sends_records &&
                           pacer->switches_per_s < FREQUENT_SWITCHES &&
                           (!sampler->options.events || sampler->options.with_twin);
    pacer->holding = sampler->sends_records ? sampler->wants_still : sampler->wants_prompt;
    const bool is_dear = pacer->switches_per_s > MOST_SWITCHES_FOLLOWED / 8.0 &&
                         (pacer->attached || (pacer->running > pacer->cpus - 0.8 && pacer->credit_s < 0));
    if (!pacer->every_wait && (is_dear || pacer->switches_per_s > MOST_SWITCHES_FOLLOWED))
        sampler->wants_switches = false;
}

bool pacer_looks_in_passing(const Pacer *pacer, const Sampler *sampler) {
    return pacer->calm && sampler->sends_switches && !pacer_has_spare_cpu(pacer) && !pacer->every_wait;
}

/* Whoever asks for every wait, or for a rate of stops, has chosen their own cost. The interval varies so as not to keep
 * step with the program's own timers. */
double pacer_look_interval_s(const Pacer *pacer, const Sampler *sampler, double cost_s) {
    if (pacer_looks_in_passing(pacer, sampler)) return CALM_LOOK_INTERVAL_S;
    if (!pacer_has_spare_cpu(pacer) && sampler->sends_records) cost_s += hand_over_s();
    const bool early = !pacer->attached && now_s() - pacer->start_s < SHORT_RUN_S;
    const bool chosen = pacer->every_wait || (sampler->options.events && !sampler->sends_records);
    const double share = chosen ? 0.2 : (pacer_has_spare_cpu(pacer) ? 0.08 : 0.008) * (early ? 2 : 1);
    const double least_s = chosen ? 0.001 : early ? 0.002 : 0.005;
    return CLAMP(cost_s / share, least_s, LONGEST_LOOK_INTERVAL_S) * g_random_double_range(0.6, 1.4);
}
