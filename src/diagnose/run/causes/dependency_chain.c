/* When each step needs the result of the last, the loop runs at the latency of that chain however wide the core is. */
#include "diagnose/run/misses.h"

extern const Rule dependency_chain_rule, sparse_access_rule;

/* Times what the units allow: below that, a busy sibling thread would use up the slack anyway. */
#define CHAIN_BOUND 2.0
#define MILD_SHARE 0.2 /* the most that a loop which already keeps the core fairly busy stands to gain */

static const Site *main_link(const Loop *loop) {
    const Site *main = NULL;
    FOR_EACH (const Site, site, loop->sites)
        if (!main || site->chain_cycles > main->chain_cycles) main = site;
    return main;
}

static bool is_real(const Site *link) {
    return link && link->operation >= OP_FLOAT_ADD && link->operation <= OP_FLOAT_DIVIDE;
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    const ModelCycles *model = &loop->model;
    if (!is_paced_by_chain(loop)) return;
    const Site *link = main_link(loop);
    const Site *column = is_real(link) ? column_walk_of(diagnosis, loop) : NULL;
    if (column) { /* with the loops swapped, each step adds to a different sum */
        attribute_site(diagnosis, &sparse_access_rule, loop, column, core_seconds(left, model->chain - model->issue),
                       CONFIDENCE_LIKELY);
        return;
    }
    const double healthy_ipc = is_real(link) ? INFINITY : model->chain >= LONG_CHAIN_CYCLES ? 2.6 : 1.8;
    const bool clear = model->chain >= CHAIN_BOUND * model->issue && loop->instructions <= healthy_ipc * model->chain;
    const double seconds = core_seconds(left, model->chain - model->issue);
    attribute_site(diagnosis, &dependency_chain_rule, loop, link,
                   clear ? seconds : fmin(seconds, MILD_SHARE * left->seconds),
                   clear ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const Site *link = largest->site;
    const bool real = is_real(link);
    const bool loads = link && !real && link->access && link->access->loads;
    const bool reloads = loads && (link->access->stride == 0 || link->access->stores);
    texts_add(finding->evidence,
              "Each iteration waits %.1f cycles for %s, while its %.0f instructions could issue in %.1f.",
              loop->model.chain,
              real      ? "the floating-point result of the last"
              : reloads ? "a value that the last one stored in memory"
              : loads   ? "loads whose addresses come from earlier loads"
                        : "the result of the last",
              loop->instructions, loop->model.issue);
    describe_pace(loop, finding);
    name_settling_test(largest, finding,
                       "run two independent copies of the work in one loop; a chain then takes no longer.");
    if (reloads)
        advise(finding, "keep the value in a local variable, or spread the updates over several copies.");
    else if (real)
        advise(finding,
               "use several accumulators and combine them at the end; the compiler may not reorder floating-point "
               "arithmetic without -ffast-math.");
    else
        advise(
            finding,
            "interleave several independent chains in one loop, or shorten the path from one iteration to the next.");
}

const Rule dependency_chain_rule = {
    .cause = "dependency-chain", .stage = STAGE_CORE, .attribute_loop = attribution, .explain = explain};
