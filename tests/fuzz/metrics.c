/* Formulas, by themselves and in the vendors' tables: parsed, expanded and evaluated. */
#include "fuzz.h"

#include "formats/vendor/tables.h"
#include "metrics/metrics.h"

static void evaluate_all(Catalog *catalog, Run *run) {
    static const char *const events[] = {"cycles", "instructions", "cycles:k", "a", "b", "cpu/a,cmask=1/"};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        Count *count = schema_append(run->counts, &count_schema);
        count->name = g_strdup(events[i]);
        count->value = 1000.0 * i;
    }
    g_autoptr(GPtrArray) catalogs = g_ptr_array_new(), wanted = g_ptr_array_new();
    g_ptr_array_add(catalogs, catalog);
    catalog_select(catalog, "TopdownL3", wanted);
    FOR_EACH (const MetricDefinition, metric, catalog->metrics)
        if (!metric->built_in) g_ptr_array_add(wanted, (void *)metric->name);
    MetricContext context = {catalogs, wanted, CONSTANTS_UNKNOWN, NAN, NAN};
    context.constants.duration_time = 2;
    metrics_compute(&context, run->counts, run->metrics);
}

/* The input is one formula, one table, or a tree of tables with their map file. */
void fuzz_metrics(const GString *input) {
    const char *cpu = input->len % 2 ? "GenuineIntel-6-AB-2" : "0x00000000410fd493";
    g_autoptr(Catalog) catalog = catalog_create(NULL, "");
    g_autoptr(Run) run = run_create("stat");
    MetricDefinition *metric = NULL;
    if (!*input->str || !strchr("/[{", *input->str))
        metric = catalog_define_metric(catalog, "own", input->str, NULL);
    else if (vendor_tables_load(*input->str == '/' ? scratch_tree(input) : scratch_file(input), cpu, catalog,
                                run->warnings, NULL) <= 0)
        return;
    if (metric) metric->title = metric->name;
    evaluate_all(catalog, run);
}
