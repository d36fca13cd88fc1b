/* A load is first compared with earlier stores by its offset in the page alone, and is issued again after a false
 * match. */
#include "diagnose/run/stalls/hazards.h"

extern const Rule aliasing_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_hazard(diagnosis, model, &aliasing_rule, HAZARD_ALIAS);
}

/* Whether the store is still in flight depends on timing. */
static void amend(const Diagnosis *diagnosis G_GNUC_UNUSED, Attribution *claim) {
    if (isnan(claim->misfit)) claim->confidence = CONFIDENCE_POSSIBLE;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence,
              "%.0f%% of these loads closely follow a store a multiple of 4,096 bytes away, at about %.0f cycles each.",
              100 * largest->site->access->aliased, diagnosis->costs->alias);
    describe_pace(largest->loop, finding);
    advise(finding, "shift one of the buffers by a few hundred bytes.");
    name_settling_test(largest, finding, "cpuwhy stat -M alias_pki, on an Intel CPU with hardware counters.");
}

const Rule aliasing_rule = {.cause = "4k-aliasing", .demand = demand, .amend = amend, .explain = explain};
