/* Memory on another NUMA node is further away, and the link to it is narrower. */
#include "diagnose/run/stalls/misses.h"

extern const Rule remote_memory_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    FOR_EACH (const Site, site, model->loop->sites)
        loop_model_add(model, (Demand){&remote_memory_rule, site, RESOURCE_WAITS,
                                       site->per_iteration * misses_of(diagnosis, model->loop, site).remote_cycles});
}

static double sampled_s(const Diagnosis *diagnosis, const LoopModel *model, const Site *site,
                        double expected_s G_GNUC_UNUSED) {
    const Misses misses = misses_of(diagnosis, model->loop, site);
    return held_by_misses(model, site, &misses, misses.remote_cycles);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    g_autofree char *data = data_phrase(access);
    texts_add(finding->evidence, "%.0f%% of the pages that its %s miss on%s are on another node than the thread.",
              100 * access->remote_share, access_noun(access), data);
    advise(finding,
           "let each thread be the first to touch its own data, or run under numactl --cpunodebind=N --membind=N.");
}

const Rule remote_memory_rule = {
    .cause = "remote-memory", .demand = demand, .sampled_s = sampled_s, .explain = explain};
