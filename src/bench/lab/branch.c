/* One branch, on a random pattern that repeats. The predictor learns the pattern until it is too long to hold. */
#include "arch/lab_loops.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"

#define BRANCH "branch"
#define BRANCHLESS "no branch"

/* A short pattern is repeated to fill a pass, so that the end of the loop is a rare event. */
enum { SHORTEST_PERIOD = 4, LONGEST_PERIOD = 1 << 18, PERIOD_STEP = 4, SHORTEST_PASS = 4096, TRAINING_PASSES = 12 };

typedef struct {
    uint64_t (*loop)(const uint8_t *flags, size_t count, uint64_t passes);
    const uint8_t *flags;
    size_t count;
} Setup;

static double run_passes(void *context, int batch G_GNUC_UNUSED, uint64_t passes) {
    const Setup *setup = context;
    setup->loop(setup->flags, setup->count, passes);
    return (double)passes * setup->count;
}

/* Exactly half are set, so that every pattern takes the branch equally often. */
static uint8_t *pattern_create(int period, int count) {
    g_autoptr(GRand) random = g_rand_new_with_seed(period);
    uint8_t *flags = g_malloc0(count);
    for (int i = 0, wanted = period / 2; i < period; i++) {
        flags[i] = g_rand_int_range(random, 0, period - i) < wanted;
        wanted -= flags[i];
    }
    for (int i = period; i < count; i++) flags[i] = flags[i - period];
    return flags;
}

static bool measure(Lab *lab, GError **error) {
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    for (int period = SHORTEST_PERIOD; period <= LONGEST_PERIOD; period *= PERIOD_STEP) {
        const int count = MAX(period, SHORTEST_PASS);
        uint8_t *flags = pattern_create(period, count);
        g_ptr_array_add(patterns, flags);
        lab_add_loop(lab, BRANCH, period, run_passes, &(Setup){loop_branch, flags, count}, sizeof(Setup));
        lab_add_loop(lab, BRANCHLESS, period, run_passes, &(Setup){loop_branchless, flags, count}, sizeof(Setup));
    }
    lab->training = TRAINING_PASSES;
    return lab_measure(lab, error);
}

/* The longest pattern that costs under a quarter of the way from the cheapest to the dearest. */
static int longest_learnt(const Experiment *experiment, double cheapest, double dearest) {
    int period = LONGEST_PERIOD;
    while (period > SHORTEST_PERIOD && ns_of(experiment, BRANCH, period).value > cheapest + (dearest - cheapest) / 4)
        period /= PERIOD_STEP;
    return period;
}

/* At most half of a random pattern is mispredicted, and that many once the curve has levelled off. */
static void say_penalty(GString *text, const Experiment *experiment) {
    const Quantity easy = ns_of(experiment, BRANCH, SHORTEST_PERIOD), hard = ns_of(experiment, BRANCH, LONGEST_PERIOD);
    const double cycles = experiment_figure(experiment, BRANCH, LONGEST_PERIOD, "cycles").value -
                          experiment_figure(experiment, BRANCH, SHORTEST_PERIOD, "cycles").value;
    const bool level =
        contrast(hard, ns_of(experiment, BRANCH, (double)LONGEST_PERIOD / PERIOD_STEP)) == CONTRAST_ALIKE;
    g_string_append_printf(text, " The predictor learns a pattern of %s, and a mispredict costs %s %s, or %.0f cycles.",
                           format_count(longest_learnt(experiment, easy.value, hard.value)).text,
                           level ? "about" : "at least", format_ns(2 * (hard.value - easy.value)).text, 2 * cycles);
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *chart = lab_chart(experiment, run, CHART_LINES, "branch", "A branch on a random pattern that repeats");
    chart_add_conditions(chart, experiment, BRANCH, "ns");
    chart_add_conditions(chart, experiment, BRANCHLESS, "ns");
    const Quantity easy = ns_of(experiment, BRANCH, SHORTEST_PERIOD), hard = ns_of(experiment, BRANCH, LONGEST_PERIOD);
    const Quantity branchless = ns_of(experiment, BRANCHLESS, LONGEST_PERIOD);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "A branch on a pattern of %s ", format_count(LONGEST_PERIOD).text);
    say_contrast(text, hard, easy, "on the shortest");
    g_string_append_c(text, '.');
    if (contrast(hard, easy) == CONTRAST_HIGHER && contrast(hard, branchless) == CONTRAST_HIGHER)
        say_penalty(text, experiment);
    g_string_append(text, "\nOn that pattern it ");
    say_contrast(text, hard, branchless, "the same work with no branch");
    chart_conclude(chart, g_string_append_c(text, '.'));
}

const Protocol branch_protocol = {
    .name = "branch",
    .summary = "how long a pattern the predictor learns, and what a mispredict costs",
    .unit = "element",
    .varies = "length of the pattern",
    .events = "branch-misses",
    .measure = measure,
    .conclude = conclude,
};
