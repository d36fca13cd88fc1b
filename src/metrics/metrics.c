#include "metrics/metrics.h"

#include "metrics/scope.h"
#include "metrics/spelling.h"

#include <string.h>

#define SHARE_TOLERANCE 0.005 /* a share this far out of range still rounds to 0% or 100% */

enum { MAX_SHARE_NESTING = 16 };

typedef struct {
    FormulaValue value;
    double raw; /* before it was checked */
    Source source;
    double coverage;
    bool counted, in_core; /* whether any count is behind it, and any core's count */
} Outcome;

/* The metrics of one scope. */
typedef struct {
    const Scope *scope;
    const Catalog *catalog;
    Constants constants;
    const Count *clock;   /* that cpu_seconds came from, or NULL */
    GHashTable *outcomes; /* MetricDefinition -> Outcome */
    int nesting;
} Worksheet;

typedef struct {
    Worksheet *aggregator;
    int64_t group;
} Attempt;

static const Outcome *outcome_of(Worksheet *aggregator, const MetricDefinition *metric);

static FormulaValue event_value(void *context, const char *name) {
    const Attempt *attempt = context;
    const Count *count = scope_find(attempt->aggregator->scope, name, attempt->group);
    return count ? (FormulaValue){count->value} : (FormulaValue){NAN, name};
}

static FormulaValue share_value(void *context, const MetricDefinition *metric) {
    const Attempt *attempt = context;
    if (attempt->aggregator->nesting == MAX_SHARE_NESTING) return (FormulaValue){NAN, metric->name};
    return outcome_of(attempt->aggregator, metric)->value;
}

static void note_input(Outcome *outcome, const Attempt *attempt, const char *name) {
    const Outcome *share =
        g_hash_table_lookup(attempt->aggregator->outcomes, catalog_metric(attempt->aggregator->catalog, name));
    const Count *count = share ? NULL : scope_find(attempt->aggregator->scope, name, attempt->group);
    if (!share && !count) return;
    outcome->source = MAX(outcome->source, share ? share->source : count->source);
    outcome->coverage = fmin(outcome->coverage, share ? share->coverage : count->coverage);
    outcome->in_core |= share ? share->in_core : spelling_of(name).in_core;
    outcome->counted = true;
}

static FormulaValue checked(const MetricDefinition *metric, FormulaValue value) {
    if (value.missing || value.impossible) return value;
    const bool share = definition_is_share(metric);
    const bool wild = !isfinite(value.number) || (share && fabs(value.number - 0.5) > 0.5 + SHARE_TOLERANCE);
    if (wild || value.number < metric->least || value.number > metric->most)
        return (FormulaValue){NAN, .impossible = metric->name};
    return (FormulaValue){share ? CLAMP(value.number, 0, 1) : value.number};
}

static const Outcome *outcome_of(Worksheet *aggregator, const MetricDefinition *metric) {
    Outcome *outcome = g_hash_table_lookup(aggregator->outcomes, metric);
    if (outcome) return outcome;
    outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.value = {NAN, metric->name}, .coverage = NAN}; /* what a circular definition finds */
    g_hash_table_insert(aggregator->outcomes, (void *)metric, outcome);
    Attempt attempt = {aggregator, UNKNOWN};
    const Expansion expansion = {aggregator->catalog, &aggregator->constants, event_value, share_value, &attempt};
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    aggregator->nesting++;
    FormulaValue value = expand_metric(&expansion, metric, used);
    if (!value.missing) {
        attempt.group = scope_best_group(aggregator->scope, used);
        g_ptr_array_set_size(used, 0);
        value = expand_metric(&expansion, metric, used);
        FOR_EACH (const char, name, used) note_input(outcome, &attempt, name);
    }
    aggregator->nesting--;
    outcome->raw = value.number;
    outcome->value = checked(metric, value);
    return outcome;
}

static char *reason_for(const MetricDefinition *metric, const Outcome *outcome) {
    if (outcome->value.missing) return g_strdup_printf("it needs %s", outcome->value.missing);
    if (!outcome->value.impossible) return NULL;
    if (outcome->value.impossible != metric->name)
        return g_strdup_printf("it rests on %s, which was withheld", outcome->value.impossible);
    if (!isfinite(outcome->raw)) return g_strdup("a count that it divides by is 0");
    const bool share = definition_is_share(metric);
    return g_strdup_printf("the counts give %.4g%s, which is impossible", outcome->raw * (share ? 100 : 1),
                           share ? "%" : "");
}

/* A node of the top-down tree matters only where its parent does. */
static Standing standing_of(Worksheet *aggregator, const MetricDefinition *metric) {
    const double value = outcome_of(aggregator, metric)->value.number;
    if (catalog_level(aggregator->catalog, metric) > 1) {
        const MetricDefinition *parent = catalog_metric(aggregator->catalog, metric->parent);
        if (!isnan(parent->high) && standing_of(aggregator, parent) != STANDING_HIGH) return STANDING_NORMAL;
    }
    return value < metric->low ? STANDING_LOW : value > metric->high ? STANDING_HIGH : STANDING_NORMAL;
}

typedef struct {
    Worksheet aggregator;
    const GPtrArray *wanted;
    bool name_core_type, name_privilege;
    GPtrArray *metrics;
} Report;

static char *name_in_scope(const Report *report, const char *name, bool in_core) {
    const Scope *scope = report->aggregator.scope;
    const char *privilege = in_core && report->name_privilege ? scope->privilege : "";
    if (in_core && report->name_core_type && *scope->core_type)
        return g_strdup_printf("%s/%s/%s", scope->core_type, name, privilege);
    return g_strconcat(name, *privilege ? ":" : "", privilege, NULL);
}

static void report_metric(Report *report, const MetricDefinition *definition) {
    const bool wanted = report->wanted && g_ptr_array_find_with_equal_func((GPtrArray *)report->wanted,
                                                                           definition->name, g_str_equal, NULL);
    if (!definition->title || (!wanted && !definition->built_in)) return;
    const Outcome *outcome = outcome_of(&report->aggregator, definition);
    if (!wanted && (outcome->value.missing || (!outcome->counted && !report->aggregator.clock))) return;
    g_autofree char *name = name_in_scope(report, definition->name, outcome->in_core || outcome->value.missing);
    if (metric_find(report->metrics, name)) return;
    const Source source =
        !outcome->counted && report->aggregator.clock ? report->aggregator.clock->source : outcome->source;
    Metric *metric = metric_add(report->metrics, name, outcome->value.number * definition->scale, source);
    metric->reason = reason_for(definition, outcome);
    metric->coverage = outcome->coverage < 1 ? outcome->coverage : NAN;
    metric->unit = g_strdup(definition->unit);
    metric->standing = standing_of(&report->aggregator, definition);
    metric->level = catalog_level(report->aggregator.catalog, definition) ?: UNKNOWN;
}

/* Depth first, so that the list reads as the tree. A table's children of a node replace the built-in ones. */
static void report_tree(Report *report, const MetricDefinition *parent) {
    const Catalog *catalog = report->aggregator.catalog;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    bool from_table = false;
    FOR_EACH (MetricDefinition, metric, catalog->metrics) {
        if (!metric->parent || (parent ? catalog_metric(catalog, metric->parent) != parent : *metric->parent)) continue;
        g_ptr_array_add(children, metric);
        from_table |= parent && metric->from_table;
    }
    FOR_EACH (const MetricDefinition, child, children) {
        if ((from_table && !child->from_table) || !catalog_level(catalog, child)) continue;
        report_metric(report, child);
        report_tree(report, child);
    }
}

static const Catalog *catalog_for(const MetricContext *context, const Scope *scope) {
    if (!context->catalogs) return catalog_generic();
    FOR_EACH (const Catalog, catalog, context->catalogs)
        if (catalog->core_type == scope->core_type) return catalog;
    return context->catalogs->pdata[0];
}

static Worksheet worksheet_for(const MetricContext *context, const Scope *scope) {
    Worksheet aggregator = {scope, catalog_for(context, scope), context->constants,
                            context->system_wide ? NULL : scope_find(scope, "task-clock", UNKNOWN),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    const double both = context->user_s + context->kernel_s;
    const double own = *scope->privilege == 'u' ? context->user_s : *scope->privilege ? context->kernel_s : both;
    const double seconds = aggregator.clock ? aggregator.clock->value / 1000 : context->system_wide ? NAN : both;
    aggregator.constants.task_seconds = seconds;
    aggregator.constants.cpu_seconds = both > 0 ? seconds * own / both : seconds;
    return aggregator;
}

void metrics_compute(const MetricContext *context, const GPtrArray *counts, GPtrArray *metrics) {
    g_autoptr(GPtrArray) scopes = scopes_of(counts);
    const Scope *principal = scopes->pdata[0];
    bool hybrid = false;
    FOR_EACH (const Scope, scope, scopes) hybrid |= scope->core_type != principal->core_type;
    FOR_EACH (const Scope, scope, scopes) {
        const bool narrower = scope->privilege != principal->privilege;
        Report report = {worksheet_for(context, scope), narrower ? NULL : context->wanted, hybrid, narrower, metrics};
        FOR_EACH (const MetricDefinition, metric, report.aggregator.catalog->metrics)
            if (!catalog_level(report.aggregator.catalog, metric)) report_metric(&report, metric);
        report_tree(&report, NULL);
        g_hash_table_unref(report.aggregator.outcomes);
    }
}

void metrics_fill(Run *run) {
    MetricContext context = {.constants = CONSTANTS_UNKNOWN, .user_s = run->user_s, .kernel_s = run->kernel_s};
    context.constants.duration_time = run->elapsed_s;
    metrics_compute(&context, run->counts, run->metrics);
}

const MetricDefinition *metric_definition(const char *name) {
    const char *slash = strchr(name, '/'), *start = slash ? slash + 1 : name;
    g_autofree char *bare = g_strndup(start, strcspn(start, "/:"));
    const MetricDefinition *definition = catalog_metric(catalog_generic(), bare);
    return definition && definition->title ? definition : NULL;
}

const Metric *metric_principal(const GPtrArray *metrics, const char *name) {
    g_autofree char *on_a_core_type = g_strdup_printf("/%s/", name);
    const Metric *found = metric_find(metrics, name);
    FOR_EACH (const Metric, metric, metrics)
        if (!found && g_str_has_suffix(metric->name, on_a_core_type)) found = metric;
    return found && !isnan(found->value) ? found : NULL;
}

const Count *count_meaning(const GPtrArray *counts, CountMeaning meaning) {
    static const char *const names[] = {[MEANS_CYCLES] = "cycles",
                                        [MEANS_REFERENCE_CYCLES] = "ref-cycles",
                                        [MEANS_INSTRUCTIONS] = "instructions",
                                        [MEANS_BRANCHES] = "branches",
                                        [MEANS_BRANCH_MISSES] = "branch-misses",
                                        [MEANS_LOADS] = "loads",
                                        [MEANS_STORES] = "stores",
                                        [MEANS_L1D_MISSES] = "l1d_misses",
                                        [MEANS_L1I_MISSES] = "l1i_misses",
                                        [MEANS_L2_MISSES] = "l2_misses",
                                        [MEANS_LLC_MISSES] = "llc_misses",
                                        [MEANS_CACHE_MISSES] = "cache-misses",
                                        [MEANS_DTLB_MISSES] = "dtlb_misses",
                                        [MEANS_ITLB_MISSES] = "itlb_misses",
                                        [MEANS_TASK_CLOCK] = "task-clock",
                                        [MEANS_PAGE_FAULTS] = "page-faults",
                                        [MEANS_MAJOR_FAULTS] = "major-faults",
                                        [MEANS_CONTEXT_SWITCHES] = "context-switches",
                                        [MEANS_MIGRATIONS] = "cpu-migrations"};
    g_autoptr(GPtrArray) scopes = scopes_of(counts);
    g_autoptr(Formula) formula = formula_parse(names[meaning], NULL);
    FOR_EACH (const Scope, scope, scopes) {
        Attempt attempt = {&(Worksheet){scope}, UNKNOWN};
        const Expansion expansion = {catalog_generic(), &CONSTANTS_UNKNOWN, event_value, NULL, &attempt};
        g_autoptr(GPtrArray) used = g_ptr_array_new();
        if (!expand_metric(&expansion, &(MetricDefinition){.formula = formula}, used).missing)
            return scope_find(scope, used->pdata[0], UNKNOWN);
    }
    return NULL;
}
