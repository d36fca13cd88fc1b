/* Numbers too small for the normal format take a slow path, through microcode on Intel cores. */
#include "diagnose/run/stalls/hazards.h"

extern const Rule denormals_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_hazard(diagnosis, model, &denormals_rule, HAZARD_DENORMAL);
}

/* A perf sample does not show whether the FPU flushes them to zero. */
static void amend(const Diagnosis *diagnosis, Attribution *claim) {
    if (isnan(claim->misfit) && diagnosis->profile->method == METHOD_PERF) claim->confidence = CONFIDENCE_POSSIBLE;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence,
              "%.0f%% of these operations take or make a denormal number, at about %.0f cycles more each.",
              100 * largest->site->denormals, costs_of_denormal(diagnosis->costs, largest->site->operation));
    describe_pace(largest->loop, finding);
    advise(finding, "flush tiny values to zero, in the code or with the FPU's FTZ and DAZ modes; or rescale the data.");
    name_settling_test(largest, finding, "set FTZ and DAZ, and time it again.");
}

const Rule denormals_rule = {.cause = "denormals", .demand = demand, .amend = amend, .explain = explain};
