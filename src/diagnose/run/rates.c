#include "diagnose/run/rates.h"

#include "diagnose/run/stalls/misses.h"

#define LEAST_TRACED 0.7 /* of its own time */

void estimate_ipc(Run *run) {
    const Profile *profile = run->profile;
    Metric *known = metric_find(run->metrics, "ipc");
    const Count *instructions = count_find(run->counts, "instructions");
    if (known && !isnan(known->value) &&
        (known->source != SOURCE_ESTIMATED || (instructions && instructions->value > 0)))
        return;
    g_ptr_array_remove(run->metrics, known);
    double seconds = 0, weighted = 0;
    FOR_EACH (const Loop, loop, profile->loops) {
        /* A string instruction counts once, however many bytes it moves. */
        if (!(loop->cycles > 0) || loop->bulk_s > loop->seconds / 4) continue;
        seconds += loop->seconds;
        weighted += loop->seconds * loop->instructions / loop->cycles;
    }
    Metric *ipc = metric_add(run->metrics, "ipc", seconds > 0 ? weighted / seconds : NAN, SOURCE_ESTIMATED);
    if (seconds > 0) ipc->coverage = fmin(ratio(seconds, profile->own_s + profile->kernel_s), 1);
    if (seconds <= 0)
        ipc->reason = g_strdup("there are no hardware counters, and no hot loop was seen to count its own work");
}

/* No trace is long enough to fill the last level, so this goes by the size of the data that each access ranges over. */
void simulate_last_level(const Diagnosis *diagnosis, Run *run) {
    const Metric *first = metric_find(run->metrics, "l1d_mpki"), *ipc = metric_find(run->metrics, "ipc");
    if (!first || first->source != SOURCE_SIMULATED || !ipc) return;
    double seconds = 0, instructions = 0, misses = 0;
    FOR_EACH (const Loop, loop, run->profile->loops) {
        if (!(loop->instructions > 0)) continue;
        const double iterations = loop->traced_s / (loop->cycles > 0 ? loop->cycles : loop->instructions / ipc->value);
        seconds += loop->traced_s;
        instructions += iterations * loop->instructions;
        FOR_EACH (const Site, site, loop->sites)
            misses += iterations * site->per_iteration * misses_of(diagnosis, loop, site).from_dram;
    }
    const double coverage = fmin(ratio(seconds, run->profile->own_s), 1);
    g_ptr_array_remove(run->metrics, metric_find(run->metrics, "llc_mpki"));
    Metric *last =
        metric_add(run->metrics, "llc_mpki",
                   coverage >= LEAST_TRACED ? fmin(1000 * misses / instructions, first->value) : NAN, SOURCE_SIMULATED);
    last->coverage = coverage;
    if (isnan(last->value)) last->reason = g_strdup("too little of its time was in code whose use of data was traced");
}
