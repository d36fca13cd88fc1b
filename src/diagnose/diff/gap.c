/* Times that add up take their part of the gap directly. Factors that multiply share theirs by their logarithms. */
#include "diagnose/diff/gap.h"

/* What turns a change of logarithm into a change of value. */
static double logarithmic_mean(double a, double b) {
    return fabs(a - b) < 1e-9 * a ? a : (b - a) / log(b / a);
}

/* The part of the time that is still to be split. */
typedef struct {
    Gap *gap;
    double a, b;
    double weight;    /* the share of the gap that a change of 1 in its logarithm has */
    unsigned aspects; /* that it is made of */
} Rest;

static void add_factor(const Rest *rest, unsigned aspects, Factor factor) {
    Factor *added = schema_append(rest->gap->result->comparison->factors, &factor_schema);
    *added = factor;
    added->name = g_strdup(factor.name);
    added->unit = g_strdup(factor.unit);
    if (!rest->gap->shown) added->share = NAN;
    for (Aspect aspect = 0; aspect < ASPECT_KINDS; aspect++) {
        if (!(aspects & 1U << aspect)) continue;
        rest->gap->shares[aspect] = factor.share;
        rest->gap->isolated[aspect] = aspects == 1U << aspect;
    }
}

/* Takes off a time that adds to the rest, leaving `a` and `b`. */
static void take_time(Rest *rest, Aspect aspect, const char *name, double a, double b) {
    const double per_unit = rest->weight / logarithmic_mean(rest->a, rest->b);
    const double taken_a = rest->a - a, taken_b = rest->b - b;
    add_factor(
        rest, 1U << aspect,
        (Factor){(char *)name, "s", taken_a, taken_b, rest->b / b / (rest->a / a), (taken_b - taken_a) * per_unit});
    *rest = (Rest){rest->gap, a, b, per_unit * logarithmic_mean(a, b), rest->aspects & ~(1U << aspect)};
}

/* Takes off a factor, leaving `a` and `b`. */
static void take_factor(Rest *rest, unsigned aspects, Factor factor, double a, double b) {
    factor.ratio = rest->b / b / (rest->a / a);
    factor.share = rest->weight * log(factor.ratio);
    add_factor(rest, aspects, factor);
    *rest = (Rest){rest->gap, a, b, rest->weight, rest->aspects & ~aspects};
}

static void split_elapsed(Rest *rest) {
    const Totals *a = rest->gap->a, *b = rest->gap->b;
    take_time(rest, ASPECT_WAITING, "waiting", fmin(a->elapsed_s, a->cpu_s), fmin(b->elapsed_s, b->cpu_s));
    take_factor(rest, ASPECT(PARALLELISM), (Factor){"parallelism", NULL, a->cpu_s / rest->a, b->cpu_s / rest->b},
                a->cpu_s, b->cpu_s);
}

static void split_kernel(Rest *rest, bool counted) {
    Gap *gap = rest->gap;
    const Totals *a = gap->a, *b = gap->b;
    if (isnan(a->kernel_s + b->kernel_s)) return;
    if (!counted || (a->user_only && b->user_only)) {
        /* A short run can show no user time at all. */
        take_time(rest, ASPECT_KERNEL, "kernel time", fmax(a->user_s, a->cpu_s / 1000),
                  fmax(b->user_s, b->cpu_s / 1000));
        return;
    }
    /* The counts include the kernel, so its time is no factor beside them. */
    gap->shares[ASPECT_KERNEL] = (b->kernel_s - a->kernel_s) * rest->weight / logarithmic_mean(a->cpu_s, b->cpu_s);
    gap->isolated[ASPECT_KERNEL] = true;
    rest->aspects &= ~ASPECT(KERNEL);
}

static void split_cycles(Rest *rest, bool timed, bool on_cpu) {
    const Totals *a = rest->gap->a, *b = rest->gap->b;
    const unsigned others = rest->aspects & (ASPECT(WAITING) | ASPECT(PARALLELISM));
    Factor rate = {on_cpu ? "clock" : "cycles per second", "Hz", a->cycles / rest->a, b->cycles / rest->b};
    /* No CPU is that fast, so the cycles are of more CPUs or more time than is known. */
    const bool impossible = fmax(rate.a, rate.b) > FASTEST_HZ;
    if (impossible) rate = (Factor){"CPUs busy and clock", NULL, NAN, NAN};
    if (timed) take_factor(rest, ASPECT(CLOCK) | others, rate, a->cycles, b->cycles);
    if (impossible) rest->gap->isolated[ASPECT_CLOCK] = false;
    if (isnan(a->instructions + b->instructions)) {
        take_factor(rest, rest->aspects, (Factor){"cycles", NULL, a->cycles, b->cycles}, 1, 1);
        return;
    }
    take_factor(rest, ASPECT(CPI), (Factor){"IPC", NULL, a->instructions / a->cycles, b->instructions / b->cycles},
                a->instructions, b->instructions);
}

void gap_split(Gap *gap) {
    const Totals *a = gap->a, *b = gap->b;
    const Comparison *comparison = gap->result->comparison;
    const bool cycles = !isnan(a->cycles + b->cycles), instructions = !isnan(a->instructions + b->instructions);
    const bool elapsed = !isnan(a->elapsed_s + b->elapsed_s), on_cpu = !isnan(a->cpu_s + b->cpu_s);
    const double time_a = gap->slow == a ? gap->slow_time : gap->fast_time, time_b = time_a * comparison->ratio;
    Rest rest = {gap, time_a, time_b, logarithmic_mean(time_a, time_b) / (time_b - time_a), (1U << ASPECT_KINDS) - 1};
    if (elapsed && on_cpu) split_elapsed(&rest);
    if (!elapsed) rest.aspects &= ~(ASPECT(WAITING) | ASPECT(PARALLELISM));
    if (on_cpu) split_kernel(&rest, cycles || instructions);
    if (cycles)
        split_cycles(&rest, elapsed || on_cpu, on_cpu);
    else if (instructions)
        take_factor(&rest, rest.aspects & ~ASPECT(WORK),
                    (Factor){"time per instruction", "s", rest.a / a->instructions, rest.b / b->instructions},
                    a->instructions, b->instructions);
    if (instructions) take_factor(&rest, ASPECT(WORK), (Factor){"instructions", NULL, rest.a, rest.b}, 1, 1);
    if (cycles || instructions) return;
    if (!isnan(a->ipc + b->ipc) && a->run->counting && b->run->counting) { /* printed, with no count beside it */
        take_factor(&rest, ASPECT(CPI), (Factor){"IPC", NULL, a->ipc, b->ipc}, rest.a * a->ipc, rest.b * b->ipc);
        take_factor(&rest, rest.aspects, (Factor){"all else", NULL, NAN, NAN}, 1, 1);
        return;
    }
    const char *name = !on_cpu ? "elapsed time" : rest.aspects & ASPECT(KERNEL) ? "CPU time" : "own code";
    take_factor(&rest, rest.aspects, (Factor){(char *)name, "s", rest.a, rest.b}, 1, 1);
}

static double estimate_error(const Totals *totals) {
    const Count *count = totals_count(totals->run, MEANS_INSTRUCTIONS);
    return count && count->source == SOURCE_ESTIMATED && count->variation > 0 ? count->variation : 0;
}

double gap_estimate_margin(const Totals *a, const Totals *b) {
    return 1.96 * hypot(estimate_error(a), estimate_error(b));
}

double gap_left(const Gap *gap) {
    double left = 1;
    FOR_EACH (const Finding, finding, gap->result->findings) left -= fmax(finding->share, 0);
    return left;
}

bool gap_was_examined(const Totals *side) {
    return side->run->profile || g_strcmp0(side->run->job, "run") == 0;
}

const char *gap_side(const Gap *gap, const Totals *totals) {
    return totals == gap->a ? "a" : "b";
}

Difference *gap_add_difference(const Gap *gap, const char *name, const char *a, const char *b) {
    Difference *difference = schema_append(gap->result->comparison->differences, &difference_schema);
    difference->name = g_strdup(name);
    difference->a = g_strdup(a);
    difference->b = g_strdup(b);
    difference->bearing = BEARING_UNKNOWN;
    return difference;
}
