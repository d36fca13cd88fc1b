/* Numbers too small for the normal format take a slow path, through microcode on Intel cores. */
#include "diagnose/run/hazards.h"

extern const Rule denormals_rule;

static void claim(Inquiry *inquiry, const Remainder *left) {
    claim_hazard(inquiry, &denormals_rule, left, HAZARD_DENORMAL);
}

static void explain(const Inquiry *inquiry, const Claim *largest, Finding *finding) {
    texts_add(finding->evidence,
              "%.0f%% of these operations take or make a denormal number, at about %.0f cycles more each.",
              100 * largest->site->denormals, costs_of_denormal(inquiry->costs, largest->site->operation));
    describe_pace(largest->loop, largest->loop->model.divider, finding);
    advise(finding, "flush tiny values to zero, in the code or with the FPU's FTZ and DAZ modes; or rescale the data.");
    name_settling_test(largest, finding, "set FTZ and DAZ, and time it again.");
}

const Rule denormals_rule = {.cause = "denormals", .stage = STAGE_CORE, .claim_loop = claim, .explain = explain};
