/* The divider takes many cycles and is barely pipelined. Its cost is what the loop would gain if each division were a
 * multiplication. */
#include "diagnose/run/context.h"

extern const Rule divider_rule;

static double divisions_in(const Loop *loop) {
    double divisions = 0;
    FOR_EACH (const Site, site, loop->sites) divisions += operation_divides(site->operation) ? site->per_iteration : 0;
    return divisions;
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    const double seconds = core_seconds(left, loop->model.divider - loop->model.chain), divisions = divisions_in(loop);
    FOR_EACH (const Site, site, loop->sites)
        if (operation_divides(site->operation))
            attribute_site(diagnosis, &divider_rule, loop, site, seconds * site->per_iteration / divisions,
                           CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const bool real = largest->site->operation == OP_FLOAT_DIVIDE;
    texts_add(finding->evidence,
              "One instruction in %.0f is %s, and each adds about %.0f cycles to what a multiplication would take.",
              loop->instructions / divisions_in(loop),
              real ? "a floating-point division or root" : "an integer division",
              (loop->model.divider - loop->model.chain) / divisions_in(loop));
    describe_pace(loop, finding);
    if (real)
        advise(finding,
               "multiply by a reciprocal that is worked out once, or compare squares instead of taking roots.");
    else
        advise(finding,
               "make the divisor a constant or a power of two, or multiply by its precomputed inverse (libdivide).");
}

const Rule divider_rule = {.cause = "divider", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
