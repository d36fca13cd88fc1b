/* After a wrong guess the core starts again, so samples gather on the first instructions of the right path. The
 * simulated predictor says which branches could be wrong, and those samples say whether they are. */
#include "diagnose/run/stalls/misses.h"

extern const Rule branch_mispredict_rule;

/* A replay learns a register that a sample lacks once the program loads it again, as on entering the loop anew. */
static bool is_guessed(const Branch *branch) {
    return branch->guessed > 1 - thresholds.known_outcomes;
}

static double unseen_penalty(const Diagnosis *diagnosis) {
    return diagnosis->costs->mispredict + thresholds.resolve_cycles;
}

/* Whether the replay may have shown it tamer than it is. */
static bool is_unknown(const Diagnosis *diagnosis, const Loop *loop, const Branch *branch) {
    double least_side = thresholds.both_sides;
    if (is_guessed(branch)) {
        const double known = loop->model.mispredicts, slowest = thresholds.issue_error * thresholds.latency_error;
        if (loop->fewest_cycles <
            thresholds.issue_error * known + thresholds.unknown_rate / 2 * unseen_penalty(diagnosis))
            return false;
        if (loop->fewest_cycles > slowest * (known + loop_miss_cycles(diagnosis, loop)))
            least_side = thresholds.short_side;
    }
    if (branch->indirect || branch->lesser_side_s < least_side * branch->landing_s) return false;
    return is_guessed(branch) ||
           (branch->taken > 0 && branch->taken < 1 && branch->on_changing_data > thresholds.often_changing);
}

static double known_rate(const Branch *branch) {
    return is_guessed(branch) ? branch->mispredicted : branch->mispredicted / (1 - branch->guessed);
}

static double likely_rate(const Diagnosis *diagnosis, const Loop *loop, const Branch *branch) {
    return fmax(known_rate(branch), is_unknown(diagnosis, loop, branch) ? thresholds.unknown_rate : 0);
}

/* The simulated cycles are those of all the loop's branches, and only some are sites. */
static double simulated_penalty(const Diagnosis *diagnosis, const Loop *loop) {
    double mispredicts = 0;
    FOR_EACH (const Site, site, loop->sites)
        mispredicts += site->branch ? site->per_iteration * site->branch->mispredicted : 0;
    const double penalty = ratio(loop->model.mispredicts - loop->model.hazards, mispredicts);
    return fmin(penalty, 3 * diagnosis->costs->mispredict);
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    const double penalty = simulated_penalty(diagnosis, loop);
    loop_model_add(model, (Demand){NULL, NULL, RESOURCE_FLUSHES, loop->model.mispredicts - loop->model.hazards});
    FOR_EACH (const Site, site, loop->sites) {
        if (!site->branch) continue;
        const double seen = site->branch->mispredicted * penalty;
        const double unseen =
            (likely_rate(diagnosis, loop, site->branch) - site->branch->mispredicted) * unseen_penalty(diagnosis);
        loop_model_mark(model, (Demand){&branch_mispredict_rule, site, RESOURCE_FLUSHES, site->per_iteration * seen});
        loop_model_add(model, (Demand){&branch_mispredict_rule, site, RESOURCE_FLUSHES, site->per_iteration * unseen});
    }
}

static bool is_unproven(const Loop *loop, const Branch *branch) {
    return is_guessed(branch) && !(loop->cycles > 0);
}

/* The samples of a branch that is never wrong can all pile up on one side, but wrong guesses land on both alike. With
 * neither outcomes nor a pace, only those on the rarer side are evidence, beyond what any instruction gets. */
static double on_both_sides_s(const LoopModel *model, const Branch *branch) {
    return 2 * (branch->lesser_side_s - ratio(model->seconds / 2, model->loop->instructions));
}

/* A pace that is too slow for all the rest, and fits the mispredicts, bears them out wherever the samples fall. */
static double sampled_s(const Diagnosis *diagnosis, const LoopModel *model, const Site *site, double expected_s) {
    const Loop *loop = model->loop;
    const Branch *branch = site->branch;
    const Rule *const fixed[] = {&branch_mispredict_rule, NULL};
    const double calm =
        loop_model_cycles(model, model->slowness, fixed) / loop_model_cycles(model, model->slowness, NULL);
    const double landing_share = ratio(branch->landing_instructions, loop->instructions);
    const double landed_s = is_unproven(loop, branch) ? on_both_sides_s(model, branch)
                                                      : branch->landing_s - model->seconds * landing_share * calm;
    const bool pace_agrees = model->cycles > loop_model_cycles(model, 1, fixed) &&
                             model->cycles < thresholds.worst_fit * loop_model_cycles(model, 1, NULL) &&
                             likely_rate(diagnosis, loop, branch) <= known_rate(branch);
    return pace_agrees ? expected_s : fmin(landed_s / thresholds.landing_part, expected_s);
}

static void amend(const Diagnosis *diagnosis G_GNUC_UNUSED, Attribution *claim) {
    if (is_unproven(claim->loop, claim->site->branch)) claim->confidence = CONFIDENCE_POSSIBLE;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Branch *branch = largest->site->branch;
    const double landing = 100 * ratio(branch->landing_s, diagnosis->profile->own_s);
    if (branch->indirect)
        texts_add(finding->evidence,
                  "This indirect %s goes to %s places, and a simulated predictor misses %.0f%% of the time.",
                  largest->site->operation == OP_CALL ? "call" : "jump", format_count(branch->targets).text,
                  100 * branch->mispredicted);
    else if (likely_rate(diagnosis, largest->loop, branch) > 2 * known_rate(branch))
        texts_add(finding->evidence, "This branch goes both ways, on %s.",
                  is_guessed(branch) ? "values in vector registers" : "data that the program is rearranging");
    else if (branch->guessed > NOTABLE_SHARE)
        texts_add(
            finding->evidence,
            "This branch tests values in vector registers, and a simulated predictor misses %.0f%% of those that the "
            "traces could know.",
            100 * known_rate(branch));
    else
        texts_add(finding->evidence,
                  "This branch is taken %.0f%% of the time, and a simulated predictor misses %.0f%%.",
                  100 * branch->taken, 100 * branch->mispredicted);
    texts_add(finding->evidence, "%.0f%% of the samples outside the kernel land just after it.", landing);
    describe_pace(largest->loop, finding);
    if (branch->indirect)
        advise(finding, "group the objects or operations by kind, so that consecutive calls go to the same place.");
    else
        advise(finding,
               "replace the branch with arithmetic, a conditional move or a table; or order the data so that it "
               "goes the same way for long stretches.");
    name_settling_test(largest, finding, "cpuwhy stat -e branches,branch-misses, on a machine with hardware counters.");
}

const Rule branch_mispredict_rule = {
    .cause = "branch-mispredict", .demand = demand, .sampled_s = sampled_s, .amend = amend, .explain = explain};
