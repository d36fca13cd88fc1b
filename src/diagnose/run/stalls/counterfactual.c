#include "diagnose/run/stalls/counterfactual.h"

#include "diagnose/run/stalls/loop_model.h"

#define LUCKIEST (-0.5) /* costs are best cases, so a loop that is far faster says that the model is wrong */

/* A fix can save neither more than the loop was measured to take, nor what the model does not account for. */
static double saved_seconds(const LoopModel *model, const Rule *const *before, const Rule *const *after) {
    const double whole = isnan(model->cycles) ? loop_model_cycles(model, model->slowness, NULL) : model->cycles;
    const double saved = fmin(loop_model_cycles(model, model->slowness, before), whole) -
                         loop_model_cycles(model, model->slowness, after);
    return model->seconds * fmax(ratio(saved, whole), 0);
}

static double saved_alone(const LoopModel *model, const Rule *rule) {
    return saved_seconds(model, NULL, (const Rule *[]){rule, NULL});
}

typedef struct {
    const Site *site;
    double cycles, seconds;
} Part;

static Part *part_at(GArray *parts, const Site *site) {
    for (guint i = 0; i < parts->len; i++)
        if (g_array_index(parts, Part, i).site == site) return &g_array_index(parts, Part, i);
    g_array_append_val(parts, ((Part){site}));
    return &g_array_index(parts, Part, parts->len - 1);
}

/* Shares a saving out among the rule's sites as the samples allow, and returns the sum. */
static double share_out(const Diagnosis *diagnosis, const LoopModel *model, const Rule *rule, double saved_s,
                        GArray *parts) {
    double cycles = 0, seconds = 0;
    for (guint i = 0; i < model->demands->len; i++) {
        const Demand *demand = &g_array_index(model->demands, Demand, i);
        if (demand->rule != rule) continue;
        part_at(parts, demand->site)->cycles += demand->cycles;
        cycles += demand->cycles;
    }
    for (guint i = 0; i < parts->len; i++) {
        Part *part = &g_array_index(parts, Part, i);
        part->seconds = saved_s * ratio(part->cycles, cycles);
        if (rule->sampled_s) part->seconds = fmax(rule->sampled_s(diagnosis, model, part->site, part->seconds), 0);
        seconds += part->seconds;
    }
    return seconds;
}

static double allowed_s(const Diagnosis *diagnosis, const LoopModel *model, const Rule *rule, double saved_s) {
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(Part));
    return share_out(diagnosis, model, rule, saved_s, parts);
}

/* A stall that the samples deny must not hide another. One that they show to be longer gets the measured cycles that
 * the model lacks; with none measured, it may be longer by its range of error. */
static double correction_for(const Diagnosis *diagnosis, const LoopModel *model, const Rule *rule) {
    const double saved_s = saved_alone(model, rule);
    if (!(saved_s > 0)) return 1;
    const double most_s = allowed_s(diagnosis, model, rule, saved_s);
    if (most_s <= saved_s) return most_s / saved_s;
    const double sampled_s = thresholds.held_part * most_s;
    if (isnan(model->cycles))
        return CLAMP(sampled_s / saved_s * (model->seconds - saved_s) / fmax(model->seconds - sampled_s, 0), 1,
                     thresholds.memory_error);
    const double lacking_s = model->seconds * (1 - loop_model_cycles(model, model->slowness, NULL) / model->cycles);
    return fmax(fmin(sampled_s, saved_s + lacking_s) / saved_s, 1);
}

static void correct_by_samples(const Diagnosis *diagnosis, LoopModel *model, const GPtrArray *candidates) {
    g_autofree double *factors = g_new(double, candidates->len);
    loop_model_fit(model);
    FOR_EACH (const Rule, rule, candidates)
        factors[rule_index] = rule->sampled_s ? correction_for(diagnosis, model, rule) : 1;
    FOR_EACH (const Rule, rule, candidates) loop_model_correct(model, rule, factors[rule_index]);
    loop_model_fit(model);
}

static void claim(Diagnosis *diagnosis, const LoopModel *model, const Rule *rule, double saved_s) {
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(Part));
    const double most_s = share_out(diagnosis, model, rule, saved_s, parts), seconds = fmin(most_s, saved_s);
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        Attribution *attribution = attribute_site(diagnosis, rule, model->loop, part->site,
                                                  seconds * ratio(part->seconds, most_s), CONFIDENCE_LIKELY);
        if (!attribution) continue;
        attribution->loop_gain = model->seconds / fmax(model->seconds - seconds, 0);
        attribution->misfit = model->cycles / loop_model_cycles(model, fmax(model->slowness, LUCKIEST), NULL);
        if (rule->amend) rule->amend(diagnosis, attribution);
    }
}

typedef struct {
    const Rule *rule;
    double seconds;
} Saving;

static int saves_more_first(const void *a, const void *b) {
    return larger_first(((const Saving *)a)->seconds, ((const Saving *)b)->seconds);
}

/* What each fix would save by itself, as far as the samples allow. */
static GArray *rank_savings(const Diagnosis *diagnosis, const LoopModel *model, const GPtrArray *candidates) {
    GArray *savings = g_array_new(false, false, sizeof(Saving));
    FOR_EACH (const Rule, rule, candidates) {
        const double saved_s = saved_alone(model, rule);
        const Saving saving = {rule, fmin(saved_s, allowed_s(diagnosis, model, rule, saved_s))};
        if (saving.seconds > 0) g_array_append_val(savings, saving);
    }
    g_array_sort(savings, saves_more_first);
    return savings;
}

/* Two fixes can save the same cycles. Those go to the larger, so that shares add up. */
double attribute_stalls(Diagnosis *diagnosis, const Loop *loop, double seconds) {
    g_auto(LoopModel) model;
    loop_model_init(&model, loop, seconds);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (const Rule *const *rule = rules; *rule; rule++) {
        if (!(*rule)->demand) continue;
        (*rule)->demand(diagnosis, &model);
        g_ptr_array_add(candidates, (void *)*rule);
    }
    const double untraced_flushes = model.totals[RESOURCE_FLUSHES] - (loop->model.mispredicts - loop->model.hazards);
    const double estimate = loop_model_cycles(&model, 0, NULL) - untraced_flushes;
    correct_by_samples(diagnosis, &model, candidates);
    g_autoptr(GArray) savings = rank_savings(diagnosis, &model, candidates);
    g_autofree const Rule **before = g_new0(const Rule *, savings->len + 1);
    g_autofree const Rule **after = g_new0(const Rule *, savings->len + 1);
    for (guint i = 0; i < savings->len; i++) {
        const Saving *saving = &g_array_index(savings, Saving, i);
        after[i] = saving->rule;
        claim(diagnosis, &model, saving->rule, fmin(saving->seconds, saved_seconds(&model, before, after)));
        before[i] = saving->rule;
    }
    return estimate;
}
