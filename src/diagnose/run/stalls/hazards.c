#include "diagnose/run/stalls/hazards.h"

#include "diagnose/run/stalls/misses.h"

extern const Rule cache_conflict_rule;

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

void demand_hazard(const Diagnosis *diagnosis, LoopModel *model, const Rule *rule, Hazard hazard) {
    const Loop *loop = model->loop;
    double all = 0;
    FOR_EACH (const Site, site, loop->sites)
        for (Hazard each = 0; each < HAZARD_COUNT; each++)
            all += site->per_iteration * hazard_cycles(diagnosis->costs, site, each);
    FOR_EACH (const Site, site, loop->sites) {
        const double part = ratio(site->per_iteration * hazard_cycles(diagnosis->costs, site, hazard), all);
        if (!(part > 0)) continue;
        const Rule *cure = follows_from_conflict(diagnosis, loop, site, hazard) ? &cache_conflict_rule : rule;
        const double curable = hazard == HAZARD_SPLIT ? part / offsets_read_with(loop, site->access) : part;
        const double assists = fmin(all, loop->model.hazards);
        loop_model_mark(model,
                        (Demand){cure, site, RESOURCE_PATH, curable * (loop->model.hazards - loop->model.divider)});
        loop_model_add(model, (Demand){cure, site, RESOURCE_ASSISTS, curable * assists});
        loop_model_add(model, (Demand){NULL, site, RESOURCE_ASSISTS, (part - curable) * assists});
    }
}
