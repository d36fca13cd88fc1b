/* An access that crosses a line is done as two, and one that crosses a page needs two translations as well. */
#include "diagnose/run/stalls/hazards.h"
#include "diagnose/run/stalls/misses.h"

extern const Rule split_access_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_hazard(diagnosis, model, &split_access_rule, HAZARD_SPLIT);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    g_autofree char *data = data_phrase(access);
    texts_add(finding->evidence, "Of these %s of %s%s, %.0f%% cross a page and %.0f%% more cross a cache line.",
              access_noun(access), format_bytes(access->bytes).text, data, 100 * access->page_splits,
              100 * access->line_splits);
    describe_pace(largest->loop, finding);
    advise(finding, "align the data to %s: drop the packing, or use aligned_alloc.", format_bytes(access->bytes).text);
}

const Rule split_access_rule = {.cause = "split-access", .demand = demand, .explain = explain};
