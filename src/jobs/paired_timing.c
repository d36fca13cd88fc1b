#include "jobs/paired_timing.h"

#include "linux/clock.h"

#define STEADY_COUNT 0.001 /* instructions that repeat this well need no more runs */
#define MOST_DOUBT 0.05

/* Each look at the interval is one more chance to be misled, so a gate gets only these multiples of the budget. */
static const double patience[] = {1, 3, 6};

typedef struct {
    const Contender *contenders;
    guint count;
    const TimingRules *rules;
    Run *result;
    GArray *runs; /* TimedRun, round by round */
} Contest;

static guint rounds_of(const Contest *contest) {
    return contest->runs->len / contest->count;
}

static TimedRun *run_at(const Contest *contest, guint round, guint index) {
    return &g_array_index(contest->runs, TimedRun, round * contest->count + index);
}

static bool run_one(const Contest *contest, guint index, TimedRun *run, GError **error) {
    const Contender *contender = &contest->contenders[index];
    const Gauge gauge = {contest->rules->measure, contest->rules->metric, contest->rules->ignore_failure};
    return timed_run(&contender->variant, &gauge, contender->side->name, run, error);
}

static bool warm_up(const Contest *contest, GError **error) {
    for (int round = 0; round < (contest->rules->warmups ?: 1); round++)
        for (guint i = 0; i < contest->count; i++)
            if (!run_one(contest, i, &(TimedRun){0}, error)) return false;
    return true;
}

/* The order is drawn anew for each round, so that no rhythm of the machine's can favour one command. */
static bool run_round(const Contest *contest, GError **error) {
    g_autofree guint *order = g_new0(guint, contest->count);
    for (guint i = 0; i < contest->count; i++) {
        const guint other = g_random_int_range(0, (int)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    const guint round = rounds_of(contest);
    g_array_set_size(contest->runs, contest->runs->len + contest->count);
    for (guint i = 0; i < contest->count; i++) {
        TimedRun *run = run_at(contest, round, order[i]);
        if (!run_one(contest, order[i], run, error)) return false;
        reals_add(contest->contenders[order[i]].side->values, run->figure);
    }
    return true;
}

static Estimate as_cost(const Comparison *comparison, Estimate estimate) {
    return comparison->higher_is_better ? (Estimate){1 / estimate.ratio, 1 / estimate.high, 1 / estimate.low}
                                        : estimate;
}

Estimate timing_estimate(const Comparison *comparison, const Side *reference, const Side *side) {
    const double *a = reals_values(reference->values), *b = reals_values(side->values);
    const guint pairs = MIN(reference->values->len, side->values->len);
    Estimate estimate;
    return as_cost(comparison, pairs_suffice(a, b, pairs, &estimate) ? estimate : pairs_estimate(a, b, pairs));
}

static bool is_known(const Contender *contender, const TimingRules *rules) {
    const GArray *values = contender->side->values;
    if (g_strcmp0(rules->measure, BY_INSTRUCTIONS) == 0 &&
        reals_quantile(values, 1) < (1 + STEADY_COUNT) * reals_quantile(values, 0))
        return true;
    if (contender->reference == contender->side) return g_strcmp0(rules->measure, BY_INSTRUCTIONS) != 0;
    g_autoptr(GArray) level = reals_create();
    const double middle = contender->reference ? NAN : reals_quantile(values, 0.5);
    for (guint i = 0; !contender->reference && i < values->len; i++) reals_add(level, middle);
    return pairs_suffice(reals_values(contender->reference ? contender->reference->values : level),
                         reals_values(values), values->len, &(Estimate){0});
}

/* A ratio that is over the limit by less than its error may yet come under it. */
static bool gate_is_open(const Contest *contest) {
    const Comparison *comparison = contest->result->comparison;
    for (guint i = 0; i < contest->count && !isnan(comparison->limit); i++) {
        const Contender *contender = &contest->contenders[i];
        if (!contender->reference || contender->reference == contender->side) continue;
        const Estimate estimate = timing_estimate(comparison, contender->reference, contender->side);
        if (!(estimate.high <= 1 + comparison->limit || estimate.low > 1 + comparison->limit)) return true;
    }
    return false;
}

static bool all_known(const Contest *contest) {
    for (guint i = 0; i < contest->count; i++)
        if (!is_known(&contest->contenders[i], contest->rules)) return false;
    return !gate_is_open(contest);
}

static bool take_turns(const Contest *contest, GError **error) {
    const TimingRules *rules = contest->rules;
    const guint most = rules->most_runs ?: G_MAXINT, least = MIN(most, (guint)(rules->least_runs ?: FEWEST_PAIRS));
    const double start = now_s();
    for (guint stage = 0, rounds = 0; rounds < most; rounds++) {
        const double spent = (now_s() - start) / (rules->budget_s * patience[stage]);
        if (rounds >= least && all_known(contest)) break;
        if (rounds >= least && spent >= 1 &&
            !(rules->patient && ++stage < G_N_ELEMENTS(patience) && gate_is_open(contest)))
            break;
        const double share = fmax((double)rounds / most, fmin(spent, (double)rounds / least));
        if (rules->progress) rules->progress(fmin(0.99, share), rounds);
        if (!run_round(contest, error)) return false;
    }
    return true;
}

static double median_of(const Contest *contest, guint index, size_t member) {
    g_autoptr(GArray) values = reals_create();
    for (guint round = 0; round < rounds_of(contest); round++)
        reals_add(values, G_STRUCT_MEMBER(double, run_at(contest, round, index), member));
    return reals_quantile(values, 0.5);
}

static void warn_of(const Contest *contest, guint index) {
    const Side *side = contest->contenders[index].side;
    GPtrArray *warnings = contest->result->warnings;
    const double doubtful = median_of(contest, index, offsetof(TimedRun, doubtful));
    if (side->drift != 0)
        texts_add(warnings,
                  "'%s' drifted by %+.0f%% from the first half of its runs to the second. Taking turns cancels that if "
                  "the machine changed, but not if the command leaves state behind.",
                  side->name, 100 * side->drift);
    if (side->failures)
        texts_add(warnings, "'%s' failed in %d of its %u runs.", side->name, (int)side->failures, side->values->len);
    if (doubtful > MOST_DOUBT)
        texts_add(warnings,
                  "'%s' forks. Cachegrind counts what came before a fork in both parent and child, so up to %.0f%% of "
                  "its instructions may be repeats.",
                  side->name, 100 * doubtful);
}

static void sum_up(const Contest *contest, guint index) {
    Side *side = contest->contenders[index].side;
    side->value = reals_quantile(side->values, 0.5);
    side->elapsed_s = median_of(contest, index, offsetof(TimedRun, elapsed_s));
    side->user_s = median_of(contest, index, offsetof(TimedRun, user_s));
    side->kernel_s = median_of(contest, index, offsetof(TimedRun, kernel_s));
    side->peak_bytes = median_of(contest, index, offsetof(TimedRun, peak_bytes));
    for (guint round = 0; round < rounds_of(contest); round++) side->failures += run_at(contest, round, index)->failed;
    side->outliers = (int64_t)count_outliers(reals_values(side->values), side->values->len);
    side->drift = drift(reals_values(side->values), side->values->len);
    warn_of(contest, index);
}

bool time_in_turns(const Contender *contenders, guint count, const TimingRules *rules, Run *result, GError **error) {
    g_autoptr(GArray) runs = g_array_new(false, true, sizeof(TimedRun));
    const Contest contest = {contenders, count, rules, result, runs};
    if (rules->progress) rules->progress(0, 0);
    const bool finished = warm_up(&contest, error) && take_turns(&contest, error);
    if (rules->progress) rules->progress(1, rounds_of(&contest));
    if (!finished) return false;
    for (guint i = 0; i < count; i++) sum_up(&contest, i);
    Comparison *comparison = result->comparison;
    comparison->measure = comparison->measure ?: g_strdup(rules->metric ? BY_FIGURE : rules->measure ?: BY_ELAPSED);
    comparison->source = run_at(&contest, 0, 0)->source;
    return true;
}

void timing_conclude(Run *result) {
    Comparison *comparison = result->comparison;
    const Estimate estimate = timing_estimate(comparison, &comparison->a, &comparison->b);
    comparison->pairs = MIN(comparison->a.values->len, comparison->b.values->len);
    comparison->ratio = estimate.ratio;
    comparison->low = estimate.low;
    comparison->high = estimate.high;
    result->slower = g_strdup(estimate_larger(estimate));
}

bool time_in_pairs(const Variant sides[2], const TimingRules *rules, Run *result, GError **error) {
    Side *a = &result->comparison->a, *b = &result->comparison->b;
    if (!time_in_turns((const Contender[]){{sides[0], a, a}, {sides[1], b, a}}, 2, rules, result, error)) return false;
    timing_conclude(result);
    return true;
}
