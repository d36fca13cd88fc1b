#include "diagnose/run/hazards.h"

#include "diagnose/run/misses.h"

extern const Rule cache_conflict_rule;

#define NOTABLE_SLOWDOWN 1.25 /* less than this is within the error of the simulation */

static double hazard_cycles(const Costs *costs, const Site *site, Hazard hazard) {
    const Access *access = site->access;
    if (hazard == HAZARD_DENORMAL) return site->denormals * costs_of_denormal(costs, site->operation);
    if (!access) return 0;
    if (hazard == HAZARD_FORWARDING) return access->failed_forwards * costs->failed_forward;
    if (hazard == HAZARD_ALIAS) return access->aliased * costs->alias;
    return access->stores
               ? access->page_splits * costs->page_split_store + access->line_splits * (costs->split_store - 1)
               : access->page_splits * costs->page_split_load + access->line_splits / costs->loads_per_cycle;
}

/* A stride that crowds a few sets also repeats offsets in the page, and the same padding cures both. */
static bool follows_from_conflict(const Diagnosis *diagnosis, const Loop *loop, const Site *site, Hazard hazard) {
    return hazard == HAZARD_ALIAS && misses_of(diagnosis, loop, site).pattern == PATTERN_CROWDED;
}

void attribute_hazard(Diagnosis *diagnosis, const Rule *rule, const Remainder *left, Hazard hazard) {
    const Loop *loop = left->loop;
    if (loop->model.hazards < NOTABLE_SLOWDOWN * loop->model.divider) return;
    double all = 0;
    FOR_EACH (const Site, site, loop->sites)
        for (Hazard each = 0; each < HAZARD_COUNT; each++)
            all += site->per_iteration * hazard_cycles(diagnosis->costs, site, each);
    const double seconds = core_seconds(left, loop->model.hazards - loop->model.divider);
    /* Aliasing depends on timing, and denormals on a mode of the FPU that a perf sample does not show. */
    const bool needs_proof =
        hazard == HAZARD_ALIAS || (hazard == HAZARD_DENORMAL && diagnosis->profile->method == METHOD_PERF);
    FOR_EACH (const Site, site, loop->sites)
        attribute_site(diagnosis, follows_from_conflict(diagnosis, loop, site, hazard) ? &cache_conflict_rule : rule,
                       loop, site,
                       seconds * ratio(site->per_iteration * hazard_cycles(diagnosis->costs, site, hazard), all),
                       needs_proof && !left->measured ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY);
}
