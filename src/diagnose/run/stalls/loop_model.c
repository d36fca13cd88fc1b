#include "diagnose/run/stalls/loop_model.h"

enum { FIT_STEPS = 12 };

void loop_model_init(LoopModel *model, const Loop *loop, double seconds) {
    const ModelCycles *core = &loop->model;
    *model =
        (LoopModel){.loop = loop,
                    .seconds = seconds,
                    .cycles = loop->cycles > 0 ? loop->cycles * ratio(seconds, loop->traced_s) : NAN,
                    .totals = {[RESOURCE_ISSUE] = core->issue, [RESOURCE_PATH] = fmax(core->hazards - core->issue, 0)},
                    .demands = g_array_new(false, false, sizeof(Demand))};
}

void loop_model_deinit(LoopModel *model) {
    g_array_unref(model->demands);
}

void loop_model_mark(LoopModel *model, Demand demand) {
    if (demand.cycles > 0 && isfinite(demand.cycles)) g_array_append_val(model->demands, demand);
}

void loop_model_add(LoopModel *model, Demand demand) {
    if (demand.cycles > 0 && isfinite(demand.cycles)) model->totals[demand.resource] += demand.cycles;
    loop_model_mark(model, demand);
}

void loop_model_mark_work(LoopModel *model, const Rule *rule, double part) {
    const ModelCycles *core = &model->loop->model;
    loop_model_mark(model, (Demand){rule, NULL, RESOURCE_ISSUE, part * core->issue});
    loop_model_mark(model, (Demand){rule, NULL, RESOURCE_PATH, part * (core->chain - core->issue)});
}

void loop_model_correct(LoopModel *model, const Rule *rule, double factor) {
    for (guint i = 0; i < model->demands->len; i++) {
        Demand *demand = &g_array_index(model->demands, Demand, i);
        if (demand->rule != rule) continue;
        model->totals[demand->resource] += demand->cycles * (factor - 1);
        demand->cycles *= factor;
    }
}

/* Nothing makes a core wider than it is. A busy sibling thread is the likeliest reason for a slow loop, so is used up
 * first. */
double resource_scale(Resource resource, double slowness) {
    if (resource == RESOURCE_ISSUE) return pow(thresholds.issue_error, CLAMP(2 * slowness, 0, 1));
    return pow(resource >= RESOURCE_FILLS ? thresholds.memory_error : thresholds.latency_error, slowness);
}

static bool is_removed(const Demand *demand, const Rule *const *fixed) {
    for (; fixed && *fixed; fixed++)
        if (*fixed == demand->rule) return true;
    return false;
}

double loop_model_cycles(const LoopModel *model, double slowness, const Rule *const *fixed) {
    double left[RESOURCE_COUNT] = {0};
    for (guint i = 0; i < model->demands->len; i++) {
        const Demand *demand = &g_array_index(model->demands, Demand, i);
        left[demand->resource] -= is_removed(demand, fixed) ? demand->cycles : 0;
    }
    for (Resource each = 0; each < RESOURCE_COUNT; each++)
        left[each] = fmax(left[each] + model->totals[each], 0) * resource_scale(each, slowness);
    const double norm = thresholds.overlap_norm;
    const double core =
        fmax(left[RESOURCE_ISSUE] + left[RESOURCE_PATH], fmax(left[RESOURCE_DIVIDER], left[RESOURCE_ASSISTS]));
    return pow(pow(core, norm) + pow(left[RESOURCE_FILLS], norm), 1 / norm) + left[RESOURCE_FLUSHES] +
           left[RESOURCE_WAITS];
}

void loop_model_fit(LoopModel *model) {
    double low = -1, high = 1;
    for (int step = 0; step < FIT_STEPS && !isnan(model->cycles); step++) {
        const double middle = (low + high) / 2;
        *(loop_model_cycles(model, middle, NULL) > model->cycles ? &high : &low) = middle;
    }
    model->slowness = (low + high) / 2;
}

double attainable_cycles(double instructions, double unit_cycles) {
    return fmax(thresholds.scheduling_slack * fmax(unit_cycles, 1), instructions / thresholds.healthy_ipc);
}

const Site *main_link_of(const Loop *loop) {
    const Site *main = NULL;
    FOR_EACH (const Site, site, loop->sites)
        if (!main || site->chain_cycles > main->chain_cycles) main = site;
    return main;
}

bool is_real_link(const Site *link) {
    return link && link->operation >= OP_FLOAT_ADD && link->operation <= OP_FLOAT_DIVIDE;
}

/* Several floating-point chains fit in one vector, so the instructions that they take set no limit. The model's cycles
 * are running totals, so those of issue are never a chain's. */
double chain_excess(const Loop *loop) {
    const double issue = fmax(loop->model.issue, 1);
    if (!is_real_link(main_link_of(loop)))
        return fmax(loop->model.chain - fmax(attainable_cycles(loop->instructions, issue), issue), 0);
    const double least = 1 + thresholds.float_slack * (issue - 1);
    return loop->model.chain < issue + thresholds.pipeline_fill ? 0 : fmax(loop->model.chain - least, 0);
}
