/* A core commits one or two stores a cycle whatever their width, so many narrow ones can be all that limits a loop.
 * Those that bypass the caches are gathered in a few buffers, and slow if those run out. */
#include "diagnose/run/stalls/misses.h"

extern const Rule store_throughput_rule;

#define VECTOR_BYTES 16.0 /* that every core has */

static double store_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    return loop->stores / diagnosis->costs->stores_per_cycle;
}

/* The instructions that are left once its stores are merged into those of a vector. */
static double merged_instructions(const Loop *loop) {
    return loop->instructions - loop->stores + fmin(loop->stored_bytes / VECTOR_BYTES, loop->stores);
}

static double other_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    const Costs *costs = diagnosis->costs;
    return fmax(fmax(merged_instructions(loop) / costs->width, loop->taken_jumps),
                loop->loads / costs->loads_per_cycle);
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    demand_misses(diagnosis, model, &store_throughput_rule, PATTERN_UNCOMBINED);
    if (loop->stored_bytes > thresholds.narrow_store_bytes * loop->stores || loop->calls > 0) return;
    const double excess = fmin(store_cycles(diagnosis, loop), loop->model.issue) -
                          attainable_cycles(merged_instructions(loop), other_cycles(diagnosis, loop));
    if (!chain_excess(loop)) loop_model_mark(model, (Demand){&store_throughput_rule, NULL, RESOURCE_ISSUE, excess});
}

static void explain_uncombined(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence,
              "Its non-temporal stores fill about %.0f lines side by side, and this core can combine stores to about "
              "%.0f, so lines go to memory in pieces.",
              largest->site->access->open_lines, diagnosis->costs->write_buffers);
    describe_pace(largest->loop, finding);
    advise(finding,
           "write all %d bytes of a line before going on to the next, or split the loop so that each part "
           "writes only a few streams.",
           LINE_BYTES);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    if (largest->site) return explain_uncombined(diagnosis, largest, finding);
    const Loop *loop = largest->loop;
    texts_add(finding->evidence, "An iteration makes %.0f stores of %s, and this core commits %.1f a cycle.",
              loop->stores, format_bytes(loop->stored_bytes / loop->stores).text, diagnosis->costs->stores_per_cycle);
    texts_add(finding->evidence, "The stores need %.1f cycles, and the rest of its work %.1f.",
              store_cycles(diagnosis, loop), other_cycles(diagnosis, loop));
    advise(finding, "combine neighbouring stores into wider ones, or drop those that are soon overwritten.");
}

const Rule store_throughput_rule = {.cause = "store-throughput", .demand = demand, .explain = explain};
