/* A core commits one or two stores a cycle whatever their width, so many narrow ones can be all that limits a loop. */
#include "diagnose/run/context.h"

extern const Rule store_throughput_rule;

#define STORE_BOUND 1.8 /* times the rest of the work; a plain copy, at one store an iteration, is healthy */
#define NARROW_BYTES 8.0

static double store_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    return loop->stores / diagnosis->costs->stores_per_cycle;
}

static double other_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    const Costs *costs = diagnosis->costs;
    return fmax(fmax(loop->instructions / costs->width, loop->taken_jumps), loop->loads / costs->loads_per_cycle);
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    const double stores = store_cycles(diagnosis, loop), other = other_cycles(diagnosis, loop);
    if (stores < STORE_BOUND * other || stores < 0.8 * loop->model.hazards ||
        loop->stored_bytes > NARROW_BYTES * loop->stores || loop->calls > 0)
        return;
    const double cycles = fmax(left->cycles / 1.5, loop->model.hazards);
    attribute_site(diagnosis, &store_throughput_rule, loop, NULL, left->seconds * (stores - other) / cycles,
                   CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(finding->evidence, "An iteration makes %.0f stores of %s, and this core commits %.1f a cycle.",
              loop->stores, format_bytes(loop->stored_bytes / loop->stores).text, diagnosis->costs->stores_per_cycle);
    texts_add(finding->evidence, "The stores need %.1f cycles, and the rest of its work %.1f.",
              store_cycles(diagnosis, loop), other_cycles(diagnosis, loop));
    advise(finding, "combine neighbouring stores into wider ones, or drop those that are soon overwritten.");
}

const Rule store_throughput_rule = {
    .cause = "store-throughput", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
