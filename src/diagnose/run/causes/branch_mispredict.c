/* After a wrong guess the core starts again, so samples gather on the first instructions of the right path. The
 * simulated predictor says which branches could be wrong, and those samples say whether they are. */
#include "diagnose/run/misses.h"

extern const Rule branch_mispredict_rule;

#define LANDING_PART 0.6   /* of a mispredict's time, sampled just after it; the rest goes to resolving the condition */
#define RESOLVE_CYCLES 6.0 /* for a condition that the simulation could not time */
#define UNKNOWN_RATE 0.3   /* the most that is assumed of a branch whose outcomes the replay could not know */
#define SLOWER_THAN_SIBLING 2.3 /* a busy sibling thread can double a loop's time by itself */
#define MODEL_ERROR 1.5
#define OFTEN_CHANGING 0.15 /* a replay sees only the rewriting that it does itself */
#define BOTH_SIDES 0.08     /* of its samples, on the rarer side: a branch that goes one way is never wrong */
#define SHORT_SIDE 0.02     /* the same where the loop is unaccountably slow: a side of one instruction gets few */

/* The share of its executions for which the replay may have shown it tamer than it is. */
static double unknown_share(const Diagnosis *diagnosis, const Loop *loop, const Branch *branch) {
    const bool slow = branch->guessed > 0.5 &&
                      loop->fewest_cycles > MODEL_ERROR * SLOWER_THAN_SIBLING *
                                                (loop->model.mispredicts + loop_miss_cycles(diagnosis, loop));
    const double least_cycles = UNKNOWN_RATE / 2 * (diagnosis->costs->mispredict + RESOLVE_CYCLES);
    if (branch->guessed > 0.5 && loop->fewest_cycles < loop->model.mispredicts + least_cycles) return 0;
    if (branch->indirect || branch->lesser_side_s < (slow ? SHORT_SIDE : BOTH_SIDES) * branch->landing_s) return 0;
    return fmax(branch->guessed, branch->taken > 0 && branch->taken < 1 && branch->on_changing_data > OFTEN_CHANGING);
}

static double unseen_rate(const Diagnosis *diagnosis, const Loop *loop, const Branch *branch) {
    return fmax(UNKNOWN_RATE * unknown_share(diagnosis, loop, branch) - branch->mispredicted, 0);
}

static double simulated_penalty(const Diagnosis *diagnosis, const Loop *loop) {
    double mispredicts = 0;
    FOR_EACH (const Site, site, loop->sites)
        mispredicts += site->branch ? site->per_iteration * site->branch->mispredicted : 0;
    const double penalty = ratio(loop->model.mispredicts - loop->model.hazards, mispredicts);
    return fmin(penalty, 3 * diagnosis->costs->mispredict);
}

static double cycles_of(const Diagnosis *diagnosis, const Loop *loop, const Site *site, double penalty) {
    const Branch *branch = site->branch;
    if (!branch) return 0;
    return site->per_iteration * (branch->mispredicted * penalty + unseen_rate(diagnosis, loop, branch) *
                                                                       (diagnosis->costs->mispredict + RESOLVE_CYCLES));
}

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    const Loop *loop = left->loop;
    const double penalty = simulated_penalty(diagnosis, loop);
    double all_cycles = 0;
    FOR_EACH (const Site, site, loop->sites) all_cycles += cycles_of(diagnosis, loop, site, penalty);
    if (all_cycles <= 0) return;
    const double rest_s = fmax(left->seconds - loop_miss_seconds(diagnosis, loop), 0),
                 expected = loop->model.hazards + all_cycles;
    const double cycles =
        fmax(expected, left->measured ? loop->cycles * ratio(rest_s, left->seconds) / MODEL_ERROR : 0);
    const double calm_cycles = loop->fewest_cycles * ratio(rest_s, left->seconds); /* with the misses taken out */
    const bool pace_agrees =
        calm_cycles > SLOWER_THAN_SIBLING * loop->model.hazards && calm_cycles < 2 * loop->model.mispredicts;
    const double calm_s = rest_s * (1 - all_cycles / cycles);
    FOR_EACH (const Site, site, loop->sites) {
        if (!site->branch) continue;
        /* With neither outcomes nor a pace, only samples beyond those that any instruction gets are evidence. */
        const bool unproven = site->branch->guessed > 0.5 && !left->measured;
        const double landing_share = ratio(site->branch->landing_instructions, loop->instructions);
        const double usual_s = unproven ? rest_s * landing_share + site->branch->lesser_side_s : calm_s * landing_share;
        const double timed_s =
            pace_agrees ? rest_s * site->per_iteration * site->branch->mispredicted * penalty / cycles : 0;
        const double sampled_s = (site->branch->landing_s - usual_s) / LANDING_PART;
        const double seconds =
            fmin(rest_s * cycles_of(diagnosis, loop, site, penalty) / cycles, fmax(sampled_s, timed_s));
        attribute_site(diagnosis, &branch_mispredict_rule, loop, site, seconds,
                       unproven ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY);
    }
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Branch *branch = largest->site->branch;
    const double landing = 100 * ratio(branch->landing_s, diagnosis->profile->own_s);
    if (branch->indirect)
        texts_add(finding->evidence,
                  "This indirect %s goes to %s places, and a simulated predictor misses %.0f%% of the time.",
                  largest->site->operation == OP_CALL ? "call" : "jump", format_count(branch->targets).text,
                  100 * branch->mispredicted);
    else if (unseen_rate(diagnosis, largest->loop, branch) > branch->mispredicted)
        texts_add(finding->evidence, "This branch goes both ways, on %s.",
                  branch->guessed > 0.5 ? "floating-point values" : "data that the program is rearranging");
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
    .cause = "branch-mispredict", .stage = STAGE_WAITS, .attribute_loop = attribution, .explain = explain};
