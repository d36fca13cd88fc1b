/* A load is first compared with earlier stores by its offset in the page alone, and is issued again after a false
 * match. */
#include "diagnose/run/hazards.h"

extern const Rule aliasing_rule;

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    attribute_hazard(diagnosis, &aliasing_rule, left, HAZARD_ALIAS);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence,
              "%.0f%% of these loads closely follow a store a multiple of 4,096 bytes away, at about %.0f cycles each.",
              100 * largest->site->access->aliased, diagnosis->costs->alias);
    describe_pace(largest->loop, finding);
    advise(finding, "shift one of the buffers by a few hundred bytes.");
    name_settling_test(largest, finding, "cpuwhy stat -M alias_pki, on an Intel CPU with hardware counters.");
}

const Rule aliasing_rule = {
    .cause = "4k-aliasing", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
