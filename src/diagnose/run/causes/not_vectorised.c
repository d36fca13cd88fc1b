/* A scalar loop over consecutive elements, whose iterations do not wait for each other, could do several at once. */
#include "diagnose/run/stalls/access_pattern.h"
#include "diagnose/run/stalls/loop_model.h"

extern const Rule not_vectorised_rule;

#define VECTOR_BYTES 32.0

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

/* A test that never ends the loop guards other work; a plain search has nothing else to do. */
static bool is_only_guarded(const Loop *loop) {
    return loop->runs_through && loop->instructions >= thresholds.guarded_work;
}

static bool is_plain_search(const Loop *loop) {
    return loop->searches && !is_only_guarded(loop);
}

/* With one test and one count. A long search among wider elements is more often work that a table would save. */
static bool scans_bytes(const Loop *loop) {
    return loop->trips >= thresholds.long_scan && lanes_of(loop) == VECTOR_BYTES && round(loop->branches) <= 2;
}

static bool could_be_vectorised(const Loop *loop) {
    FOR_EACH (const Site, site, loop->sites)
        if (site->operation == OP_DIVIDE || site->operation == OP_WIDE_DIVIDE)
            return false; /* there is no vector form */
    const double obstacles = fmax(fmax(loop->scattered, loop->packed_accesses), fmax(loop->calls, loop->serial));
    return loop->trips >= thresholds.vector_trips && (!is_plain_search(loop) || scans_bytes(loop)) &&
           loop->sequential > 0.5 && obstacles < thresholds.vector_obstacles &&
           loop->packed < thresholds.packed_part * loop->instructions && loop->branches < thresholds.vector_branches &&
           !chain_excess(loop);
}

static void demand(const Diagnosis *diagnosis G_GNUC_UNUSED, LoopModel *model) {
    const double gain = fmin(lanes_of(model->loop) * thresholds.useful_lanes, thresholds.vector_gain);
    if (could_be_vectorised(model->loop)) loop_model_mark_work(model, &not_vectorised_rule, 1 - 1 / gain);
}

/* The search itself may be needless. */
static void amend(const Diagnosis *diagnosis G_GNUC_UNUSED, Attribution *claim) {
    if (is_plain_search(claim->loop)) claim->confidence = CONFIDENCE_POSSIBLE;
}

/* A compiler may merge a loop with the one around it, and then it seems never to end. */
static double elements_in_a_row(const Loop *loop) {
    const Site *element = widest_element(loop);
    const Access *access = element ? element->access : NULL;
    if (!access || !(access->first_touches > 0)) return loop->trips;
    return fmin(loop->trips, span_of(access) / llabs(access->stride) + 1);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(
        finding->evidence,
        "It takes consecutive elements one at a time, about %s in a row, and no iteration waits long for the last. "
        "A 256-bit vector holds %.0f of them.",
        format_rounded(elements_in_a_row(loop)).text, lanes_of(loop));
    if (is_plain_search(loop)) {
        texts_add(finding->evidence, "It can be left early on a byte, which keeps it scalar.");
        advise(finding,
               "search with memchr, strspn or the like, or test a block of bytes at a time with no early exit.");
        name_settling_test(
            largest, finding,
            "see whether each search goes over bytes that an earlier one saw. Resuming would gain far more.");
        return;
    }
    if (loop->searches) {
        texts_add(finding->evidence,
                  "It can be left early on an element, which keeps it scalar, but was never seen to be.");
        advise(finding, "gather that test's results in a variable and act on it after the loop, then build with -O3 "
                        "and a -march for your machines.");
        return;
    }
    advise(
        finding,
        "build with -O3 and a -march for your machines. If it stays scalar, ask why (gcc -fopt-info-vec-missed, clang "
        "-Rpass-analysis=loop-vectorize): pointers that may alias and early exits are the usual reasons.");
}

const Rule not_vectorised_rule = {.cause = "not-vectorised", .demand = demand, .amend = amend, .explain = explain};
