#include "replay/simulated_misses.h"

enum { FEWEST_TRACES = 5, FEWEST_WARM_STEPS = 5000 };

void miss_tally_add(MissTally *tally, const Trace *trace, double instructions_per_s) {
    static const unsigned flags[SIMULATED_KINDS] = {STEP_MISPREDICTED, STEP_MISSED_L1};
    if (trace->count - trace->warm < FEWEST_WARM_STEPS) return;
    for (int kind = 0; kind < SIMULATED_KINDS; kind++) {
        double misses = 0;
        for (size_t i = trace->warm; i < trace->count; i++) misses += (trace->steps[i].flags & flags[kind]) != 0;
        const double rate = 1000 * misses / (trace->count - trace->warm);
        tally->rates[kind] += instructions_per_s * rate;
        tally->squared_rates[kind] += instructions_per_s * rate * rate;
    }
    tally->weight += instructions_per_s;
    tally->traces++;
}

void miss_tally_report(const MissTally *tally, Run *run) {
    static const char *const names[SIMULATED_KINDS] = {"branch_mpki", "l1d_mpki"};
    const Count *instructions = count_find(run->counts, "instructions");
    if (tally->traces < FEWEST_TRACES || !instructions || isnan(instructions->value)) return;
    for (int kind = 0; kind < SIMULATED_KINDS; kind++) {
        const double mean = tally->rates[kind] / tally->weight;
        const double variance = fmax(tally->squared_rates[kind] / tally->weight - mean * mean, 0);
        g_ptr_array_remove(run->metrics, metric_find(run->metrics, names[kind]));
        Metric *metric = metric_add(run->metrics, names[kind], mean, SOURCE_SIMULATED);
        metric->coverage = instructions->coverage;
        metric->variation = ratio(sqrt(variance / (tally->traces - 1)), mean);
    }
}
