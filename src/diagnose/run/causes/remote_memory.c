/* Memory on another NUMA node is further away, and the link to it is narrower. */
#include "diagnose/run/misses.h"

extern const Rule remote_memory_rule;

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    FOR_EACH (const Site, site, left->loop->sites)
        attribute_site(diagnosis, &remote_memory_rule, left->loop, site,
                       misses_of(diagnosis, left->loop, site).remote_s, CONFIDENCE_LIKELY);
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
    .cause = "remote-memory", .stage = STAGE_WAITS, .attribute_loop = attribution, .explain = explain};
