#include "metrics/catalog.h"

#include "base/data.h"
#include "base/ini.h"

#include <string.h>

enum { DEEPEST_LEVEL = 9 };

static void metric_destroy(void *record) {
    MetricDefinition *metric = record;
    formula_destroy(metric->formula);
    g_free(metric);
}

static void event_destroy(void *record) {
    EventDefinition *event = record;
    g_free(event->name);
    g_free(event->pmu);
    g_free(event->terms);
    g_free(event->meaning);
    g_free(event);
}

static guint hash_in_any_case(const void *name) {
    guint hash = 0;
    for (const char *at = name; *at; at++) hash = hash * 31 + (*at | 0x20);
    return hash;
}

static gboolean equal_in_any_case(const void *a, const void *b) {
    return g_ascii_strcasecmp(a, b) == 0;
}

static const char *without_prefix(const char *name) {
    return g_ascii_strncasecmp(name, "tma_", 4) == 0 ? name + 4 : name;
}

MetricDefinition *catalog_metric(const Catalog *catalog, const char *name) {
    return g_hash_table_lookup(catalog->metric_index, without_prefix(name));
}

const EventDefinition *catalog_event(const Catalog *catalog, const char *name) {
    return g_hash_table_lookup(catalog->event_index, name);
}

static MetricDefinition *add_metric(Catalog *catalog, const MetricDefinition *model) {
    MetricDefinition *metric = g_memdup2(model, sizeof *model);
    g_ptr_array_add(catalog->metrics, metric);
    g_hash_table_insert(catalog->metric_index, (void *)metric->name, metric);
    return metric;
}

MetricDefinition *catalog_define_metric(Catalog *catalog, const char *name, const char *formula, GError **error) {
    MetricDefinition *metric = catalog_metric(catalog, name);
    g_autofree char *text = metric ? g_strdup_printf("%s ?? %s", formula, metric->text) : g_strdup(formula);
    Formula *parsed = formula_parse(text, error);
    if (!parsed) return NULL;
    g_autofree char *lower = g_ascii_strdown(without_prefix(name), -1);
    if (!metric)
        metric = add_metric(catalog, &(MetricDefinition){g_intern_string(lower), .scale = 1, .low = NAN, .high = NAN,
                                                         .least = NAN, .most = NAN});
    formula_destroy(metric->formula);
    metric->formula = parsed;
    metric->text = g_intern_string(text);
    return metric;
}

void catalog_define_event(Catalog *catalog, const char *name, const char *pmu, const char *terms, const char *meaning) {
    EventDefinition *event = g_new(EventDefinition, 1);
    *event = (EventDefinition){g_ascii_strdown(name, -1), g_strdup(pmu), g_strdup(terms), g_strdup(meaning)};
    g_ptr_array_add(catalog->events, event);
    g_hash_table_replace(catalog->event_index, event->name, event);
}

static MetricDefinition *define_built_in(Catalog *catalog, const char *name, const char *formula) {
    g_autoptr(GError) error = NULL;
    MetricDefinition *metric = catalog_define_metric(catalog, name, formula, &error);
    if (!metric) g_error("the formula of %s: %s", name, error->message);
    metric->built_in = true;
    return metric;
}

static void set_property(MetricDefinition *metric, const char *key, const char *value) {
    const struct {
        const char *key, **text;
        double *number;
    } properties[] = {{"title", &metric->title},     {"meaning", &metric->meaning},   {"unit", &metric->unit},
                      {"sets", &metric->sets},       {"parent", &metric->parent},     {"low", NULL, &metric->low},
                      {"high", NULL, &metric->high}, {"least", NULL, &metric->least}, {"most", NULL, &metric->most}};
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        if (!g_str_equal(key, properties[i].key)) continue;
        if (properties[i].text) *properties[i].text = value;
        if (properties[i].number) *properties[i].number = g_ascii_strtod(value, NULL);
    }
    metric->optional |= g_str_equal(key, "optional");
}

static void load_metrics(Catalog *catalog, const char *path) {
    MetricDefinition *metric = NULL;
    for (const DataEntry *entry = entries_of_data(path); entry->key; entry++) {
        if (g_str_equal(entry->section, "formulas"))
            define_built_in(catalog, entry->key, entry->value);
        else if (g_str_equal(entry->key, "formula"))
            metric = define_built_in(catalog, entry->section, entry->value);
        else if (metric)
            set_property(metric, entry->key, entry->value);
    }
}

static void load_family(Catalog *catalog, const char *path) {
    for (const DataEntry *entry = entries_of_data(path); entry->key; entry++) {
        if (g_str_equal(entry->section, "events")) catalog_define_event(catalog, entry->key, NULL, entry->value, NULL);
        if (g_str_equal(entry->section, "formulas")) define_built_in(catalog, entry->key, entry->value);
        if (g_str_equal(entry->key, "name")) catalog->family = entry->value;
        if (!g_str_equal(entry->key, "extends")) continue;
        g_autofree char *base = g_strconcat("events/", entry->value, NULL);
        const char *family = catalog->family;
        load_family(catalog, base);
        catalog->family = family;
    }
}

bool cpu_matches(const char *pattern, const char *cpu) {
    g_autofree char *whole = g_strdup_printf("^(%s)(-[0-9A-F]+)?$", pattern);
    return g_regex_match_simple(whole, cpu, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Compiling a pattern is slow, so those of other vendors are passed over. */
static bool is_family_of(const char *path, const char *key, const char *cpu) {
    for (const DataEntry *entry = entries_of_data(path); entry->key; entry++)
        if (g_str_equal(entry->key, key)) return *entry->value == *cpu && cpu_matches(entry->value, cpu);
    return false;
}

static void find_family(Catalog *catalog, const char *cpu) {
    const char *key = g_str_has_prefix(catalog->core_type, "cpu_") ? catalog->core_type : "match";
    for (const DataFile *data = data_files; data->name && !catalog->family; data++)
        if (g_str_has_prefix(data->name, "events/") && is_family_of(data->name, key, cpu))
            load_family(catalog, data->name);
}

static Catalog *empty_catalog(const char *core_type) {
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.core_type = g_intern_string(core_type),
                         .metrics = g_ptr_array_new_with_free_func(metric_destroy),
                         .events = g_ptr_array_new_with_free_func(event_destroy),
                         .metric_index = g_hash_table_new(hash_in_any_case, equal_in_any_case),
                         .event_index = g_hash_table_new(hash_in_any_case, equal_in_any_case)};
    return catalog;
}

Catalog *catalog_create(const char *cpu, const char *core_type) {
    Catalog *catalog = empty_catalog(core_type);
    const Catalog *generic = catalog_generic();
    FOR_EACH (const MetricDefinition, metric, generic->metrics) formula_share(add_metric(catalog, metric)->formula);
    if (cpu) find_family(catalog, cpu);
    return catalog;
}

void catalog_destroy(Catalog *catalog) {
    g_hash_table_unref(catalog->metric_index);
    g_hash_table_unref(catalog->event_index);
    g_ptr_array_unref(catalog->metrics);
    g_ptr_array_unref(catalog->events);
    g_free(catalog);
}

const Catalog *catalog_generic(void) {
    static Catalog *generic;
    if (generic) return generic;
    generic = empty_catalog("");
    load_metrics(generic, "metrics/metrics.ini");
    load_metrics(generic, "metrics/topdown.ini");
    return generic;
}

int catalog_level(const Catalog *catalog, const MetricDefinition *metric) {
    for (int level = 1; metric && metric->parent && level <= DEEPEST_LEVEL; level++) {
        if (!*metric->parent) return level;
        metric = catalog_metric(catalog, metric->parent);
    }
    return 0;
}

/* The level that perf's, AMD's or Arm's name for a level of the tree stands for; or 0. */
static int level_named(const char *word) {
    static const char *const prefixes[] = {"topdownl", "topdown_l", "tmal", "pipelinel"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        const size_t length = strlen(prefixes[i]);
        if (g_ascii_strncasecmp(word, prefixes[i], length) == 0 && g_ascii_isdigit(word[length]) && !word[length + 1])
            return word[length] - '0';
    }
    return 0;
}

static bool in_set(const MetricDefinition *metric, const char *word) {
    g_auto(GStrv) sets = g_strsplit(metric->sets ?: "", ";", -1);
    for (char **set = sets; *set; set++)
        if (g_ascii_strcasecmp(*set, word) == 0) return true;
    return false;
}

bool catalog_select(const Catalog *catalog, const char *word, GPtrArray *names) {
    const guint before = names->len;
    const MetricDefinition *named = catalog_metric(catalog, word);
    const int deepest = level_named(word);
    FOR_EACH (const MetricDefinition, metric, catalog->metrics) {
        const int level = deepest ? catalog_level(catalog, metric) : 0;
        const bool selected = deepest ? level > 0 && level <= deepest : metric == named || in_set(metric, word);
        if (selected && metric->title) g_ptr_array_add(names, (void *)metric->name);
    }
    return names->len > before;
}

bool definition_is_share(const MetricDefinition *metric) {
    return g_strcmp0(metric->unit, "share") == 0;
}

char *definition_normal_range(const MetricDefinition *metric) {
    const double scale = definition_is_share(metric) ? 100 : 1;
    const char *sign = definition_is_share(metric) ? "%" : "";
    if (isnan(metric->low))
        return isnan(metric->high) ? NULL : g_strdup_printf("up to %g%s", metric->high * scale, sign);
    if (isnan(metric->high)) return g_strdup_printf("%g%s or more", metric->low * scale, sign);
    return g_strdup_printf("%g to %g%s", metric->low * scale, metric->high * scale, sign);
}
