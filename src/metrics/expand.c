#include "metrics/expand.h"

/* A table's definitions may be circular, or double at each level. */
enum { MAX_NESTING = 16, MAX_EXPANSIONS = 2000 };

typedef struct {
    const Expansion *expansion;
    FormulaInputs inputs;
    int nesting, expansions;
} Walk;

static const double *constant_named(const Constants *constants, const char *name) {
    const struct {
        const char *name;
        const double *value;
    } all[] = {{"duration_time", &constants->duration_time}, {"cpu_seconds", &constants->cpu_seconds},
               {"task_seconds", &constants->task_seconds},   {"smt_on", &constants->smt_on},
               {"core_wide", &constants->core_wide},         {"num_packages", &constants->num_packages},
               {"num_cores", &constants->num_cores},         {"num_cpus", &constants->num_cpus},
               {"num_cpus_online", &constants->num_cpus}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (g_ascii_strcasecmp(name, all[i].name) == 0) return all[i].value;
    return NULL;
}

static FormulaValue look_up(void *context, const char *name) {
    Walk *walk = context;
    const Expansion *expansion = walk->expansion;
    const double *constant = constant_named(expansion->constants, name);
    if (constant) return (FormulaValue){*constant, isnan(*constant) ? name : NULL};
    const MetricDefinition *metric = catalog_metric(expansion->catalog, name);
    if (!metric || definition_is_share(metric)) {
        g_ptr_array_add(walk->inputs.used, (void *)name);
        return metric ? expansion->share(expansion->context, metric) : expansion->event(expansion->context, name);
    }
    if (walk->nesting == MAX_NESTING || ++walk->expansions > MAX_EXPANSIONS) return (FormulaValue){NAN, name};
    walk->nesting++;
    const FormulaValue value = formula_evaluate(metric->formula, &walk->inputs);
    walk->nesting--;
    return value;
}

FormulaValue expand_metric(const Expansion *expansion, const MetricDefinition *metric, GPtrArray *used) {
    Walk walk = {expansion, {look_up, &walk, used}};
    return formula_evaluate(metric->formula, &walk.inputs);
}
