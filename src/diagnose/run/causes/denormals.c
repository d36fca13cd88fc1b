/* Numbers too small for the normal format take a slow path, through microcode on Intel cores. */
#include "diagnose/run/hazards.h"

extern const Rule denormals_rule;

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    attribute_hazard(diagnosis, &denormals_rule, left, HAZARD_DENORMAL);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence,
              "%.0f%% of these operations take or make a denormal number, at about %.0f cycles more each.",
              100 * largest->site->denormals, costs_of_denormal(diagnosis->costs, largest->site->operation));
    describe_pace(largest->loop, finding);
    advise(finding, "flush tiny values to zero, in the code or with the FPU's FTZ and DAZ modes; or rescale the data.");
    name_settling_test(largest, finding, "set FTZ and DAZ, and time it again.");
}

const Rule denormals_rule = {
    .cause = "denormals", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
