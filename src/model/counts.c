#include "model/counts.h"

const char *const count_status_names[] = {"ok", "not supported", "not permitted", "not counted", NULL};
const char *const standing_names[] = {"normal", "low", "high", NULL};

SCHEMA(count_schema, Count, REQUIRED(Count, name), EXACT(Count, value), CHOICE(Count, source, source_names),
       FIELD(Count, reason), CHOICE(Count, status, count_status_names), FIELD(Count, unit), MAYBE(Count, coverage),
       MAYBE(Count, running_s), MAYBE(Count, variation), MAYBE(Count, group));

SCHEMA(metric_schema, Metric, REQUIRED(Metric, name), MAYBE(Metric, value), CHOICE(Metric, source, source_names),
       FIELD(Metric, reason), MAYBE(Metric, coverage), FIELD(Metric, unit), CHOICE(Metric, standing, standing_names),
       MAYBE(Metric, level), MAYBE(Metric, variation));

SCHEMA(counted_part_schema, CountedPart, FIELD(CountedPart, name), FIELD(CountedPart, cgroup), FIELD(CountedPart, cpus),
       MAP(CountedPart, counts, count_schema), MAP(CountedPart, metrics, metric_schema));

SCHEMA(counted_phase_schema, CountedPhase, REQUIRED(CountedPhase, name), FIELD(CountedPhase, seconds),
       FIELD(CountedPhase, stretches), MAP(CountedPhase, counts, count_schema),
       MAP(CountedPhase, metrics, metric_schema));

SCHEMA(counted_timeline_schema, CountedTimeline, REQUIRED(CountedTimeline, metric), FIELD(CountedTimeline, ends_s),
       FIELD(CountedTimeline, values), FIELD(CountedTimeline, phases));

SCHEMA(region_schema, Region, REQUIRED(Region, name), EXACT(Region, calls), FIELD(Region, threads),
       FIELD(Region, seconds), FIELD(Region, unfinished), FIELD(Region, read_in_user_space),
       MAP(Region, counts, count_schema), MAP(Region, metrics, metric_schema), LIST(Region, regions, region_schema));

SCHEMA(countable_schema, Countable, REQUIRED(Countable, name), REQUIRED(Countable, kind), FIELD(Countable, definition),
       FIELD(Countable, meaning), FIELD(Countable, normal), FIELD(Countable, sets), FIELD(Countable, works),
       FIELD(Countable, reason));

SCHEMA(counting_schema, Counting, FIELD(Counting, repeats), FIELD(Counting, passes), FIELD(Counting, target),
       FIELD(Counting, whole_cpus), FIELD(Counting, label), FIELD(Counting, asked), MAYBE(Counting, elapsed_variation),
       FIELD(Counting, runs_s), FIELD(Counting, breakdown), LIST(Counting, parts, counted_part_schema),
       LIST(Counting, phases, counted_phase_schema), OPTIONAL(Counting, timeline, counted_timeline_schema),
       LIST(Counting, countables, countable_schema), LIST(Counting, regions, region_schema),
       FIELD(Counting, region_calls_lost), FIELD(Counting, region_stray_ends));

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
    Metric *metric = schema_append(metrics, &metric_schema);
    metric->name = g_strdup(name);
    metric->value = value;
    metric->source = source;
    return metric;
}

bool metric_is_share(const Metric *metric) {
    return g_strcmp0(metric->unit, "share") == 0;
}
