#include "model/counts.h"

SCHEMA(count_schema, Count, REQUIRED(Count, name), EXACT(Count, value), CHOICE(Count, source, source_names),
       FIELD(Count, reason));

SCHEMA(metric_schema, Metric, REQUIRED(Metric, name), MAYBE(Metric, value), CHOICE(Metric, source, source_names),
       FIELD(Metric, reason), MAYBE(Metric, coverage));

SCHEMA(counting_schema, Counting, FIELD(Counting, repeats));

Count *count_find(const GPtrArray *counts, const char *name) {
    FOR_EACH (Count, count, counts)
        if (g_str_equal(count->name, name)) return count;
    return NULL;
}

Metric *metric_find(const GPtrArray *metrics, const char *name) {
    FOR_EACH (Metric, metric, metrics)
        if (g_str_equal(metric->name, name)) return metric;
    return NULL;
}

Metric *metric_add(GPtrArray *metrics, const char *name, double value, Source source) {
    Metric *metric = record_append(metrics, &metric_schema);
    metric->name = g_strdup(name);
    metric->value = value;
    metric->source = source;
    return metric;
}
