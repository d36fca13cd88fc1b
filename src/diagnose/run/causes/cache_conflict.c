/* The low bits of an address choose its set, so addresses a power of two apart evict each other from a nearly empty
 * cache. */
#include "diagnose/run/stalls/misses.h"

extern const Rule cache_conflict_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_misses(diagnosis, model, &cache_conflict_rule, PATTERN_CROWDED);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    const Geometry *geometry = &diagnosis->geometry;
    const Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    const double way_bytes = geometry->l1_bytes / geometry->l1_ways, lines = misses.crowded_bytes / way_bytes;
    const int64_t stride = llabs(access->stride);
    g_autofree char *data = data_phrase(access);
    if (stride < 2 * LINE_BYTES) {
        texts_add(finding->evidence, "Its %s%s fall in few sets: %s lines compete for a set of L1d, which holds %.0f.",
                  access_noun(access), data, format_count(lines).text, geometry->l1_ways);
        advise(finding, "place the arrays or objects at different offsets within a page, %d bytes apart.", LINE_BYTES);
    } else {
        texts_add(finding->evidence,
                  "Its %s step by %s bytes, so %s lines compete for a set of L1d, which holds %.0f, and come from %s.",
                  access_noun(access), format_count(stride).text, format_count(lines).text, geometry->l1_ways,
                  level_names[misses.level]);
        advise(finding,
               "pad each row or record by %d bytes, to a stride of %s; or make consecutive accesses neighbours.",
               LINE_BYTES, format_count(stride + LINE_BYTES).text);
    }
    describe_pace(largest->loop, finding);
}

const Rule cache_conflict_rule = {
    .cause = "cache-conflict", .demand = demand, .sampled_s = held_by_pattern, .explain = explain};
