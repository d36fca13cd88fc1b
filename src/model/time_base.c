#include "model/time_base.h"

#define IDLE_BELOW 0.02 /* of the window */

Starvation starvation_of(const Run *run) {
    const Profile *profile = run->profile;
    const Machine *machine = run->machine;
    const double cpu_s = profile->own_s + profile->kernel_s;
    const double steal = machine && machine->during.steal_share > 0 ? fmin(machine->during.steal_share, 0.99) : 0;
    const int64_t cpus = machine ? machine->threads : profile->cpus;
    /* cpuwhy leaves at least a third of its CPU, so threads that never ran side by side did not queue behind it. */
    const double in_the_way_s = fmin(profile->observer_s, 2 * fmax(cpu_s - fmax(profile->parallel_s, 0), 0));
    const double idle_s = cpus > 0 ? cpus * profile->window_s - cpu_s - in_the_way_s : INFINITY;
    const double throttled_s = machine && !profile->focus ? fmax(machine->during.throttled_s, 0) : 0;
    const double displaced_s = /* by cpuwhy itself */
        fmax(profile->held_s, in_the_way_s * fmin(ratio(profile->parallel_s, profile->window_s), 1));
    const double queued_s = fmax(fmin(fmax(profile->ready_s - displaced_s, throttled_s), idle_s), 0),
                 stolen_s = cpu_s * steal / (1 - steal);
    return (Starvation){
        .total_s = queued_s + stolen_s, .throttled_s = fmin(throttled_s, queued_s), .stolen_s = stolen_s};
}

double judged_seconds(const Run *run) {
    return run->profile->own_s + run->profile->kernel_s + run->profile->blocked_s + starvation_of(run).total_s;
}

bool is_too_short(const Run *run) {
    return !(run->profile->window_s >= SHORTEST_RUN_S) ||
           (run->profile->focus && judged_seconds(run) < SHORTEST_RUN_S / 2) || !(judged_seconds(run) > 0);
}

bool is_idle(const Run *run) {
    const Profile *profile = run->profile;
    return !isnan(profile->idle_s) &&
           profile->own_s + profile->kernel_s + profile->blocked_s < IDLE_BELOW * profile->window_s;
}
