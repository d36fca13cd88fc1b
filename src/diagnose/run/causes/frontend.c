/* Hot code that outgrows the instruction cache or the branch target buffer starves the core of instructions. */
#include "diagnose/run/stalls/loop_model.h"

extern const Rule frontend_rule;

/* The next line is prefetched, so only a jump pays the whole latency. */
static double fetch_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    const Costs *costs = diagnosis->costs;
    if (loop->code_bytes <= diagnosis->geometry.l1_code_bytes) return 0;
    const double latency =
        loop->code_bytes > diagnosis->geometry.l2_bytes / 2 ? (costs->l2 + costs->l3) / 2 : costs->l2;
    const double after_jumps = fmin(loop->taken_jumps, loop->code_misses);
    const double fetched = fmin(ratio(loop->code_misses * LINE_BYTES / 4, loop->instructions), 1);
    const double target = loop->jump_sites > costs->branch_targets            ? thresholds.missing_target_cycles
                          : loop->jump_sites > thresholds.first_level_targets ? thresholds.slow_target_cycles
                                                                              : 0;
    return latency * (after_jumps * thresholds.jump_fetch_wait +
                      (loop->code_misses - after_jumps) * thresholds.next_fetch_wait) +
           fetched *
               (loop->taken_jumps * target + loop->instructions * (1 / thresholds.decode_width - 1 / costs->width));
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    const double beyond_work = loop->model.issue + fetch_cycles(diagnosis, loop) - loop->model.hazards;
    loop_model_add(model, (Demand){&frontend_rule, NULL, RESOURCE_WAITS, beyond_work});
}

/* Code that was too much to replay is taken to be more of the same. */
static void amend(const Diagnosis *diagnosis G_GNUC_UNUSED, Attribution *claim) {
    const Loop *loop = claim->loop;
    claim->seconds *= fmax(ratio(loop->seconds, loop->traced_s), 1);
    if (loop->traced_s < loop->seconds / 2) claim->confidence = CONFIDENCE_POSSIBLE;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    texts_add(finding->evidence,
              "It runs through at least %s of code with %s different jumps. L1i holds %s, and misses %.0f times in "
              "1,000 instructions.",
              format_bytes(loop->code_bytes).text, format_count(loop->jump_sites).text,
              format_bytes(diagnosis->geometry.l1_code_bytes).text, 1000 * loop->code_misses / loop->instructions);
    advise(finding,
           "build with profile-guided optimisation or BOLT, inline and unroll less, or pass a batch of data through "
           "each part of the code before going on to the next.");
    name_settling_test(largest, finding, "cpuwhy stat --topdown, on a machine with hardware counters.");
}

const Rule frontend_rule = {.cause = "frontend", .demand = demand, .amend = amend, .explain = explain};
