#include "diagnose/run/stalls/levels.h"

const char *const level_names[] = {"L1", "L2", "L3", "DRAM"};

/* A VM shares its last level with other guests. */
static double capacity_of(const Diagnosis *diagnosis, Level level) {
    const Geometry *geometry = &diagnosis->geometry;
    const double l3_bytes = fmin(geometry->l3_bytes * (diagnosis->in_vm ? thresholds.guest_l3 : thresholds.own_l3),
                                 diagnosis->costs->l3_bytes);
    const double capacities[] = {geometry->l1_bytes, geometry->l2_bytes, fmax(l3_bytes, geometry->l2_bytes), INFINITY};
    return capacities[level];
}

Level level_holding(const Diagnosis *diagnosis, double bytes) {
    Level level = LEVEL_L1;
    while (bytes > capacity_of(diagnosis, level)) level++;
    return level;
}

double latency_of(const Diagnosis *diagnosis, Level level) {
    const Costs *costs = diagnosis->costs;
    const double latencies[] = {costs->load, costs->l2, costs->l3, costs->dram_ns * 1e-9 * diagnosis->clock_hz};
    return latencies[level] - costs->load;
}

/* Random accesses hit a level in proportion to how much of the data it holds; a sweep evicts what it will need next,
 * and keeps nothing once it is twice the size. */
void spread_over_levels(const Diagnosis *diagnosis, double bytes, bool sweep, double misses, double at_level[]) {
    double held = 0;
    for (Level level = LEVEL_L2; level <= LEVEL_DRAM; level++) {
        const double part = fmin(capacity_of(diagnosis, level) / fmax(bytes, 1), 1);
        const double holds = sweep ? fmax(2 - 1 / part, 0) : part;
        at_level[level] += misses * (holds - held);
        held = holds;
    }
}

void cite_calibrated_latency(const Diagnosis *diagnosis, Level level, Finding *finding) {
    static const char *const costs[] = {"load", "l2", "l3", "dram_ns"};
    const double cycles = latency_of(diagnosis, level) + diagnosis->costs->load;
    if (cost_is_calibrated(diagnosis->costs, costs[level]))
        texts_add(finding->evidence, "A load from %s takes %s, or %.0f cycles, as measured on this machine.",
                  level_names[level], format_seconds(cycles / diagnosis->clock_hz).text, cycles);
}
