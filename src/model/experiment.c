#include "model/experiment.h"

SCHEMA(quantity_schema, Quantity, REQUIRED(Quantity, name), MAYBE(Quantity, value), MAYBE(Quantity, low),
       MAYBE(Quantity, high), CHOICE(Quantity, source, source_names));

SCHEMA(condition_schema, Condition, REQUIRED(Condition, name), MAYBE(Condition, x), FIELD(Condition, featured),
       FIELD(Condition, trials), MAP(Condition, figures, quantity_schema, FEW),
       MAP(Condition, counts, quantity_schema, FEW));

SCHEMA(experiment_schema, Experiment, REQUIRED(Experiment, name), FIELD(Experiment, summary),
       FIELD(Experiment, obstacle), FIELD(Experiment, unit), FIELD(Experiment, varies), FIELD(Experiment, cpus),
       FIELD(Experiment, method), FIELD(Experiment, uncounted), MAYBE(Experiment, nops_per_cycle),
       LIST(Experiment, conditions, condition_schema));

static const Quantity missing = {NULL, NAN, NAN, NAN};

Condition *condition_add(Experiment *experiment, const char *name, double x) {
    Condition *condition = schema_append(experiment->conditions, &condition_schema);
    condition->name = g_strdup(name);
    condition->x = x;
    return condition;
}

Condition *condition_find(const Experiment *experiment, const char *name, double x) {
    FOR_EACH (Condition, condition, experiment->conditions)
        if (g_str_equal(condition->name, name) && (isnan(x) ? isnan(condition->x) : condition->x == x))
            return condition;
    return NULL;
}

void quantity_add(GPtrArray *quantities, const char *name, double value, double low, double high, Source source) {
    *(Quantity *)schema_append(quantities, &quantity_schema) = (Quantity){g_strdup(name), value, low, high, source};
}

Quantity quantity_named(const GPtrArray *quantities, const char *name) {
    FOR_EACH (const Quantity, quantity, quantities)
        if (g_str_equal(quantity->name, name)) return *quantity;
    return missing;
}

Quantity experiment_figure(const Experiment *experiment, const char *condition, double x, const char *figure) {
    const Condition *found = condition_find(experiment, condition, x);
    return found ? quantity_named(found->figures, figure) : missing;
}
