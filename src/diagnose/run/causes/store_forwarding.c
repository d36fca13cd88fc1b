/* A load can take its bytes from the store buffer only if one store wrote them all; otherwise it waits for the cache.
 */
#include "diagnose/run/stalls/hazards.h"

extern const Rule store_forwarding_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_hazard(diagnosis, model, &store_forwarding_rule, HAZARD_FORWARDING);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    texts_add(finding->evidence,
              "%.0f%% of these loads of %s follow a store of %s to part of the same place, and wait about %.0f cycles "
              "for it.",
              100 * access->failed_forwards, format_bytes(access->bytes).text, format_bytes(access->stored_bytes).text,
              diagnosis->costs->failed_forward);
    describe_pace(largest->loop, finding);
    advise(finding, "build the whole value in a register and store it once, or read it back in the pieces in which it "
                    "was written.");
}

const Rule store_forwarding_rule = {.cause = "store-forwarding", .demand = demand, .explain = explain};
