/* A scalar loop over consecutive elements, whose iterations do not wait for each other, could do several at once. */
#include "diagnose/run/context.h"

extern const Rule not_vectorised_rule;

#define FEWEST_TRIPS 12.0
#define MOST_BRANCHES 3.5 /* a compiler can turn a few into masks */
#define VECTOR_BYTES 32.0
#define MOST_GAIN 4.0
#define LANES_LOST 0.5 /* to shuffles, remainders and memory */

static const Site *widest_element(const Loop *loop) {
    const Site *widest = NULL;
    FOR_EACH (const Site, site, loop->sites) {
        const Access *access = site->access;
        if (access && access->stride != UNKNOWN && access->stride && (!widest || access->bytes > widest->access->bytes))
            widest = site;
    }
    return widest;
}

static double lanes_of(const Loop *loop) {
    const Site *element = widest_element(loop);
    return VECTOR_BYTES / (element ? CLAMP(element->access->bytes, 1, 8) : 8);
}

static bool could_be_vectorised(const Loop *loop) {
    const double rare = 0.1;
    return loop->trips >= FEWEST_TRIPS && !loop->searches && loop->sequential >= 0.9 && loop->scattered < rare &&
           loop->packed < 0.15 * loop->instructions && loop->packed_accesses < rare && loop->calls < rare &&
           loop->serial < rare && loop->branches < MOST_BRANCHES && !is_paced_by_chain(loop);
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    FOR_EACH (const Site, site, loop->sites)
        if (site->operation == OP_DIVIDE || site->operation == OP_WIDE_DIVIDE) return; /* there is no vector form */
    if (!could_be_vectorised(loop)) return;
    const double seconds =
        working_seconds(left, loop->model.hazards) * (1 - 1 / fmin(lanes_of(loop) * LANES_LOST, MOST_GAIN));
    attribute_site(diagnosis, &not_vectorised_rule, loop, NULL, fmin(seconds, left->ceiling_s), CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(
        finding->evidence,
        "It takes consecutive elements one at a time, about %s in a row, and no iteration waits long for the last. "
        "A 256-bit vector holds %.0f of them.",
        format_rounded(loop->trips).text, lanes_of(loop));
    advise(
        finding,
        "build with -O3 and a -march for your machines. If it stays scalar, ask why (gcc -fopt-info-vec-missed, clang "
        "-Rpass-analysis=loop-vectorize): pointers that may alias and early exits are the usual reasons.");
}

const Rule not_vectorised_rule = {
    .cause = "not-vectorised", .stage = STAGE_EXCESS, .attribute_loop = attribution, .explain = explain};
