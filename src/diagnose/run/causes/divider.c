/* The divider takes many cycles and is barely pipelined. Its cost is what the loop would gain if each division were a
 * multiplication. */
#include "diagnose/run/stalls/loop_model.h"

extern const Rule divider_rule;

static double divisions_in(const Loop *loop) {
    double divisions = 0;
    FOR_EACH (const Site, site, loop->sites) divisions += operation_divides(site->operation) ? site->per_iteration : 0;
    return divisions;
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    FOR_EACH (const Site, site, loop->sites) {
        if (!operation_divides(site->operation)) continue;
        const double part = ratio(site->per_iteration, divisions_in(loop));
        const double busy = site->per_iteration * costs_of_division(diagnosis->costs, site->operation).interval;
        loop_model_mark(model,
                        (Demand){&divider_rule, site, RESOURCE_PATH, part * (loop->model.divider - loop->model.chain)});
        loop_model_add(model, (Demand){&divider_rule, site, RESOURCE_DIVIDER, fmin(busy, part * loop->model.divider)});
    }
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const bool real = largest->site->operation == OP_FLOAT_DIVIDE;
    const double added = (loop->model.divider - loop->model.chain) / divisions_in(loop);
    g_autofree char *cost =
        g_strdup_printf(", and each adds about %.0f cycles to what a multiplication would take", added);
    texts_add(finding->evidence, "One instruction in %.0f is %s%s.", loop->instructions / divisions_in(loop),
              real ? "a floating-point division or root" : "an integer division", added >= 2 ? cost : "");
    describe_pace(loop, finding);
    if (real)
        advise(finding,
               "multiply by a reciprocal that is worked out once, or compare squares instead of taking roots.");
    else
        advise(finding,
               "make the divisor a constant or a power of two, or multiply by its precomputed inverse (libdivide).");
}

const Rule divider_rule = {.cause = "divider", .demand = demand, .explain = explain};
