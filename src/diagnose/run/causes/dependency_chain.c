/* When each step needs the result of the last, the loop runs at the latency of that chain however wide the core is. */
#include "diagnose/run/stalls/misses.h"

extern const Rule dependency_chain_rule, sparse_access_rule;

/* With the loops swapped, each step of a sum down a column adds to a different total, and vectors can be used. */
static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    if (!chain_excess(loop)) return;
    const Site *column = summed_column_of(diagnosis, loop);
    loop_model_mark(model,
                    column ? (Demand){&sparse_access_rule, column, RESOURCE_PATH, loop->model.chain - loop->model.issue}
                           : (Demand){&dependency_chain_rule, main_link_of(loop), RESOURCE_PATH, chain_excess(loop)});
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const Site *link = largest->site;
    const bool real = is_real_link(link);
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

const Rule dependency_chain_rule = {.cause = "dependency-chain", .demand = demand, .explain = explain};
