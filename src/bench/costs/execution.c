/* The costs of the core itself: the cases of `lab hazards`, and a few more beside them. */
#include "arch/lab_loops.h"
#include "bench/costs/measure.h"
#include "bench/lab/entry.h"
#include "bench/lab/protocol.h"

#include <float.h>

#define DIVIDEND (UINT64_C(1) << 47) /* many dividers take longer for a longer quotient; this is a middling one */
#define NOTICEABLE_CYCLES 0.5        /* less is the luck of placement, which the control shares */

enum { FLAGS = 1 << 20, STRETCH = 4096, DIVISOR = 7 }; /* no predictor holds a pattern of so many flags */

typedef enum { WORDS, WIDE, WIDE_APART, REALS, REALS_APART, DENORMALS, DIVISION_KINDS } Division;

static const char *const division_names[] = {"words", "wide", "wide apart", "reals", "reals apart", "denormals"};

static double divide(void *context, int batch G_GNUC_UNUSED, uint64_t rounds) {
    switch (*(const Division *)context) {
    case WORDS: loop_divide_words(1, DIVISOR, 1 << 23, rounds); break;
    case WIDE: loop_divide(1, DIVISOR, DIVIDEND, rounds); break;
    case WIDE_APART: loop_divide_apart(DIVIDEND, DIVISOR, rounds); break;
    case REALS: loop_divide_reals(G_PI, G_E, 1 / G_E, rounds); break;
    case REALS_APART: loop_divide_reals_apart(G_PI, G_E, rounds); break;
    default: loop_divide_reals(DBL_MIN / 16, G_E, 1 / G_E, rounds);
    }
    return (double)rounds * CHAIN_UNROLL;
}

static double tally(void *context, int batch G_GNUC_UNUSED, uint64_t rounds) {
    loop_forward_indexed(context, rounds);
    return (double)rounds * CHAIN_UNROLL;
}

typedef struct {
    const uint8_t *flags;
    size_t count, next;
} Pattern;

static double branch(void *context, int batch G_GNUC_UNUSED, uint64_t stretches) {
    Pattern *pattern = context;
    for (uint64_t i = 0; i < stretches; i++, pattern->next = (pattern->next + STRETCH) % pattern->count)
        loop_branch(pattern->flags + pattern->next, STRETCH, 1);
    return (double)stretches * STRETCH;
}

static uint8_t *random_flags(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t *flags = g_malloc(FLAGS);
    for (uint32_t i = 0, bits = 0; i < FLAGS; i++, bits >>= 1) {
        if (i % 32 == 0) bits = g_rand_int(random);
        flags[i] = bits & 1;
    }
    return flags;
}

static double cycles(const Experiment *experiment, const char *name) {
    return experiment_figure(experiment, name, NAN, "cycles").low;
}

static double penalty(const Experiment *experiment, const char *name, const char *control) {
    const double extra = cycles(experiment, name) - cycles(experiment, control);
    return extra < NOTICEABLE_CYCLES ? 0 : extra;
}

/* The integer chains have an OR in each step. */
static void price_divisions(Costs *costs, const Experiment *experiment) {
    const double words = cycles(experiment, "words") - 1, wide = cycles(experiment, "wide") - 1;
    const double interval = cycles(experiment, "wide apart");
    costs_set_measured(costs, "divide", words);
    costs_set_measured(costs, "divide_interval", fmin(costs->divide_interval, words * interval / wide));
    costs_set_measured(costs, "wide_divide", wide);
    costs_set_measured(costs, "wide_divide_interval", interval);
    costs_set_measured(costs, "float_divide", cycles(experiment, "reals"));
    costs_set_measured(costs, "float_divide_interval", cycles(experiment, "reals apart"));
}

static void price_hazards(Costs *costs, const Experiment *experiment) {
    costs_set_measured(costs, "renamed_forward", fmax(cycles(experiment, "store 8 bytes, load 8") - 1, 1));
    costs_set_measured(costs, "steady_forward", fmax(cycles(experiment, "tally") - 1, 1));
    costs_set_measured(costs, "failed_forward", cycles(experiment, "store 1 byte, load 8") - 1);
    costs_set_measured(costs, "split_store", 1 + penalty(experiment, "store across lines", "store"));
    costs_set_measured(costs, "page_split_store", penalty(experiment, "store across pages", "store"));
    costs_set_measured(costs, "page_split_load", cycles(experiment, "load across pages") - cycles(experiment, "load"));
    costs_set_measured(costs, "alias", penalty(experiment, "copy, 4 KiB apart", "copy, 6 KiB apart"));
    costs_set_measured(costs, "denormal_multiply", penalty(experiment, "multiply denormals", "multiply doubles"));
    costs_set_measured(costs, "denormal_divide", penalty(experiment, "denormals", "reals"));
}

/* A busy sibling thread halves a rate, so a table knows better, and a reading can only raise a guess. */
static void widen_generic_core(Costs *costs, const Experiment *experiment) {
    const double width = fmin(round(experiment->nops_per_cycle), 8); /* some cores fuse NOPs */
    costs_set_measured(costs, "width", fmax(costs->width, width));
    costs_set_measured(costs, "integer_units", fmax(costs->integer_units, width - 2));
    costs_set_measured(costs, "loads_per_cycle", fmax(costs->loads_per_cycle, round(1 / cycles(experiment, "load"))));
    costs_set_measured(costs, "stores_per_cycle",
                       fmax(costs->stores_per_cycle, round(1 / cycles(experiment, "store"))));
}

void measure_execution(Costs *costs, const Machine *machine, const Cpus *cpus) {
    const Protocol *hazards = protocol_named("hazards");
    g_autoptr(Run) run = run_create("lab");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_destroy);
    Experiment *experiment = protocol_describe(hazards, run);
    Lab lab = {experiment,        machine,           cpus, .budget_s = 0.01, .warnings = run->warnings,
               .uncounted = true, .entries = entries};
    g_autofree uint8_t *flags = random_flags(), *zeroes = g_malloc0(STRETCH);
    lab_add_loop(&lab, "random", NAN, branch, &(Pattern){flags, FLAGS}, sizeof(Pattern));
    lab_add_loop(&lab, "steady", NAN, branch, &(Pattern){zeroes, STRETCH}, sizeof(Pattern));
    lab_add_loop(&lab, "tally", NAN, tally, (uint64_t[2]){0}, sizeof(uint64_t[2]));
    for (Division kind = 0; kind < DIVISION_KINDS; kind++)
        lab_add_loop(&lab, division_names[kind], NAN, divide, &kind, sizeof kind);
    if (!hazards->measure(&lab, NULL)) return;
    price_divisions(costs, experiment);
    price_hazards(costs, experiment);
    if (costs->generic) widen_generic_core(costs, experiment);
    costs_set_measured(costs, "multiply", cycles(experiment, "multiply integers") - 1);
    costs_set_measured(costs, "float_multiply", cycles(experiment, "multiply doubles"));
    /* Half of the branches are mispredicted. The simulated core adds the wait for the load and the comparison. */
    costs_set_measured(costs, "mispredict", 2 * penalty(experiment, "random", "steady") - costs->load - 2);
}
