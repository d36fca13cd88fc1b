/* Reads the stride experiment: finds each step up in the copy's cost, and asks which control is free of it. */
#include "bench/lab/reasoning.h"
#include "bench/lab/stride.h"
#include "model/costs.h"

#define REMOVED (2.0 / 3) /* of a step, for a control to have removed it */
#define KEPT (1.0 / 3)    /* and the most that one which keeps it may have removed */
#define CROWDED 0.75      /* of a cache: from here on, a sibling thread or imperfect replacement evicts lines */

typedef struct {
    const Experiment *experiment;
    const Machine *machine;
    int from, to; /* strides */
    Quantity before, after;
} Step;

typedef enum { EFFECT_ABSENT, EFFECT_NOISY, EFFECT_KEEPS, EFFECT_LESSENS, EFFECT_REMOVES } Effect;

static double rise_of(const Step *step) {
    return step->after.value - step->before.value;
}

/* A control must be both level across the step and as cheap after it as the copy was before. One that is merely cheap,
 * for having removed an earlier step, may still climb this one. Where it starts after `from`, it was the copy there. */
static double share_removed(const Step *step, const char *control, double ns_after) {
    const double start = fmin(ns_of(step->experiment, control, step->from).value, step->before.value);
    return 1 - (ns_after - start) / rise_of(step);
}

static Effect effect_of(const Step *step, const char *control) {
    if (!condition_find(step->experiment, control, step->to)) return EFFECT_ABSENT;
    const Quantity after = ns_of(step->experiment, control, step->to);
    const double share = share_removed(step, control, after.value);
    if (share <= KEPT) return share_removed(step, control, after.low) < REMOVED ? EFFECT_KEEPS : EFFECT_NOISY;
    if (!(after.high < step->after.low)) return EFFECT_NOISY;
    if (share >= REMOVED) return EFFECT_REMOVES;
    return contrast(after, step->after) == CONTRAST_LOWER ? EFFECT_LESSENS : EFFECT_KEEPS;
}

/* How much of the step the loads, or the stores, climb with nothing else in the loop. */
static double share_climbed(const Step *step, const char *half) {
    const Quantity before = ns_of(step->experiment, half, step->from), after = ns_of(step->experiment, half, step->to);
    switch (contrast(after, before)) {
    case CONTRAST_HIGHER: return (after.value - before.value) / rise_of(step);
    case CONTRAST_UNCLEAR: return (after.high - before.low) / rise_of(step) <= KEPT ? 0 : NAN;
    default: return 0;
    }
}

static double footprint(const Step *step, int stride, const char *figure) {
    return experiment_figure(step->experiment, STRIDE_COPY, stride, figure).value;
}

/* A load waits for an earlier store that shares its low 12 address bits. The shift also moves it to another bank. */
static void say_aliasing(GString *text, const Step *step G_GNUC_UNUSED) {
    g_string_append(text, "4K aliasing, or loads and stores that meet in one bank of L1d");
}

static void say_conflicts(GString *text, const Step *step) {
    const Cache *l1 = machine_cache(step->machine, "L1d");
    const double lines = footprint(step, step->to, "lines"), sets = footprint(step, step->to, "sets");
    g_string_append(text, "set conflicts");
    if (l1 && sets > 0)
        g_string_append_printf(text, ", with %s lines in %.0f set%s of L1d that hold%s %.0f", format_count(lines).text,
                               sets, sets > 1 ? "s" : "", sets > 1 ? "" : "s", sets * (double)l1->ways);
}

/* Huge pages are also contiguous, which spreads lines evenly over the sets of the outer caches. */
static void say_translation(GString *text, const Step *step) {
    g_string_append_printf(text, "the TLB, with %s pages in use",
                           format_count(footprint(step, step->to, "pages")).text);
    if (effect_of(step, STRIDE_PADDED) == EFFECT_NOISY) g_string_append(text, ", or set conflicts in an outer cache");
}

static void say_footprint(GString *text, const Step *step) {
    const Cache *l1 = machine_cache(step->machine, "L1d");
    const double lines = footprint(step, step->to, "lines"), cache = geometry_of(step->machine).l1_bytes;
    const double bytes = lines * (l1 && l1->line_bytes > 0 ? (double)l1->line_bytes : LINE_BYTES);
    const bool more_lines = lines > footprint(step, step->from, "lines");
    if (more_lines && bytes >= CROWDED * cache) {
        g_string_append_printf(text, "capacity, with %s of lines", format_bytes(bytes).text);
        if (l1) g_string_append_printf(text, " for an L1d of %s", format_bytes(cache).text);
    } else if (more_lines) {
        g_string_append(text, "the lines fit in L1d, so the cause is not its capacity, and is not known");
    } else {
        const bool not_tlb = effect_of(step, STRIDE_HUGE) == EFFECT_KEEPS && !step->machine->hypervisor;
        g_string_append_printf(text, "the lines are as many as before and further apart, so possibly the prefetchers%s",
                               not_tlb ? "" : " or the TLB");
    }
}

/* From the control that changes the least: each also removes the causes of some before it. */
static const struct {
    const char *name, *phrase;
    void (*say_cause)(GString *text, const Step *step);
} controls[] = {
    {STRIDE_SHIFTED, "Shifting a buffer", say_aliasing},
    {STRIDE_PADDED, "Padding the stride", say_conflicts},
    {STRIDE_HUGE, "Using huge pages", say_translation},
    {STRIDE_FEWER, "Using fewer packets", say_footprint},
};
enum { CONTROLS = G_N_ELEMENTS(controls) };

static int first_with(const Step *step, Effect effect) {
    int i = 0;
    while (i < CONTROLS && effect_of(step, controls[i].name) != effect) i++;
    return i;
}

static void say_control(GString *text, const Step *step, int index, const char *verb) {
    const double ns = ns_of(step->experiment, controls[index].name, step->to).value;
    g_string_append_printf(text, " %s %s (%s): ", controls[index].phrase, verb, format_ns(ns).text);
    controls[index].say_cause(text, step);
    g_string_append_c(text, '.');
}

/* What no change of layout removes belongs to the accesses themselves. */
static bool say_throughput(GString *text, const Step *step) {
    const double loads = share_climbed(step, STRIDE_LOADS), stores = share_climbed(step, STRIDE_STORES);
    const bool of_stores = stores > KEPT && loads <= KEPT, of_loads = loads > KEPT && stores <= KEPT;
    if (of_stores == of_loads) return false;
    g_string_append_printf(text, " Leaving out the %s removes it, and using fewer packets does not: %s.",
                           of_stores ? "stores" : "loads",
                           of_stores ? "store throughput, which is higher when neighbouring stores share a line"
                                     : "load throughput, as when loads meet in one bank of L1d");
    return true;
}

/* Padding cures aliasing too, but then gains no more than shifting does. */
static bool conflicts_fit_too(const Step *step) {
    const double shifted = ns_of(step->experiment, STRIDE_SHIFTED, step->to).value;
    return effect_of(step, STRIDE_PADDED) == EFFECT_REMOVES &&
           ns_of(step->experiment, STRIDE_PADDED, step->to).value < shifted / 2;
}

static void say_cause(GString *text, const Step *step) {
    const int removes = first_with(step, EFFECT_REMOVES), lessens = first_with(step, EFFECT_LESSENS);
    const int noisy = first_with(step, EFFECT_NOISY);
    if (lessens < removes) say_control(text, step, lessens, "removes part of it");
    if (removes < CONTROLS) say_control(text, step, removes, lessens < removes ? "removes it all" : "removes it");
    if (removes == 0 && conflicts_fit_too(step)) say_control(text, step, 1, "removes it too");
    const int named = MIN(removes, lessens);
    if (named < CONTROLS && noisy < named)
        g_string_append_printf(text, " That is not certain: the control with %s is too noisy to tell.",
                               controls[noisy].name);
    if (named < CONTROLS) return;
    if (noisy < CONTROLS)
        g_string_append(text, " The controls are too noisy to tell why.");
    else if (!say_throughput(text, step))
        g_string_append(text, " No control removes it, so its cause is not known.");
}

static void say_step(GString *text, const Step *step) {
    g_string_append_printf(text, "From %s to %s bytes: %s times, to %s.", format_count(step->from).text,
                           format_count(step->to).text, format_times(step->after.value / step->before.value).text,
                           format_ns(step->after.value).text);
    say_cause(text, step);
    g_string_append_c(text, '\n');
}

static Step step_between(const Experiment *experiment, const Machine *machine, int from, int to) {
    return (Step){
        experiment, machine, from, to, ns_of(experiment, STRIDE_COPY, from), ns_of(experiment, STRIDE_COPY, to)};
}

static void say_whole(GString *text, const Experiment *experiment, int steps, bool noisy) {
    int dearest = SHORTEST_STRIDE;
    for (int stride = SHORTEST_STRIDE; stride <= LONGEST_STRIDE; stride *= 2)
        if (ns_of(experiment, STRIDE_COPY, stride).value > ns_of(experiment, STRIDE_COPY, dearest).value)
            dearest = stride;
    if (steps == 0) {
        g_string_append(text,
                        noisy ? "No step up in cost is shown.\n" : "No stride costs more than the one before it.\n");
        return;
    }
    g_string_append_printf(text, "A copy at stride %s ", format_count(dearest).text);
    say_contrast(text, ns_of(experiment, STRIDE_COPY, dearest), ns_of(experiment, STRIDE_COPY, SHORTEST_STRIDE),
                 "at the shortest");
    g_string_append_printf(text, ". The cost rises in %d step%s.\n", steps, steps > 1 ? "s" : "");
}

/* A rise too gradual to show between neighbours is taken from further back, as far as the last step. */
GString *stride_explain(const Experiment *experiment, const Machine *machine) {
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autoptr(GString) noisy = g_string_new(NULL);
    int count = 0;
    for (int level_from = SHORTEST_STRIDE, to = 2 * SHORTEST_STRIDE; to <= LONGEST_STRIDE; to *= 2) {
        Step step = step_between(experiment, machine, to / 2, to);
        const Contrast nearby = contrast(step.after, step.before);
        while (contrast(step.after, step.before) != CONTRAST_HIGHER && step.from > level_from)
            step = step_between(experiment, machine, step.from / 2, to);
        const bool rises = contrast(step.after, step.before) == CONTRAST_HIGHER;
        if (rises) say_step(steps, &step);
        count += rises;
        if (rises || nearby == CONTRAST_LOWER) level_from = to;
        if (!rises && nearby == CONTRAST_UNCLEAR)
            g_string_append_printf(noisy, "%s%s", noisy->len ? " or " : "", format_count(to).text);
    }
    GString *text = g_string_new(NULL);
    say_whole(text, experiment, count, noisy->len);
    g_string_append(text, steps->str);
    if (noisy->len) g_string_append_printf(text, "Too noisy to tell whether there is a step at %s bytes.", noisy->str);
    return text;
}
