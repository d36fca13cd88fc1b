#include "render/comparison_exports.h"

#include "base/reals.h"
#include "render/terminal.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *symbol;
    double size;
} Unit;

static const Unit time_units[] = {{"second", "s", 1}, {"millisecond", "ms", 1e-3}, {"microsecond", "µs", 1e-6}};

typedef struct {
    const char *name;
    double value;
} Column;

enum { MEAN, DEVIATION, MEDIAN, USER, SYSTEM, LEAST, MOST, HYPERFINE_COLUMNS, COLUMNS = HYPERFINE_COLUMNS + 4 };

typedef struct {
    Column at[COLUMNS];
} Row;

static Row row_of(const Side *side) {
    const double *values = reals_values(side->values), count = side->values->len;
    double mean = 0, squares = 0;
    for (guint i = 0; i < side->values->len; i++) mean += values[i] / count;
    for (guint i = 0; i < side->values->len; i++) squares += pow(values[i] - mean, 2);
    return (Row){{{"mean", mean},
                  {"stddev", count > 1 ? sqrt(squares / (count - 1)) : NAN},
                  {"median", side->value},
                  {"user", side->user_s},
                  {"system", side->kernel_s},
                  {"min", reals_quantile(side->values, 0)},
                  {"max", reals_quantile(side->values, 1)},
                  {"peak_bytes", side->peak_bytes},
                  {"relative", side->ratio},
                  {"relative_low", side->low},
                  {"relative_high", side->high}}};
}

static const Unit *time_unit_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (g_strcmp0(name, time_units[i].name) == 0) return &time_units[i];
    return NULL;
}

bool export_knows_unit(const char *name) {
    return time_unit_named(name) != NULL;
}

static Unit unit_for(const Comparison *comparison, const char *name) {
    if (comparison_is_by(comparison, BY_MEMORY)) return (Unit){NULL, "MiB", MIB};
    if (comparison_is_by(comparison, BY_INSTRUCTIONS)) return (Unit){NULL, "million instructions", 1e6};
    if (comparison_is_by(comparison, BY_FIGURE)) return (Unit){NULL, "as printed", 1};
    return *(time_unit_named(name) ?: &time_units[((Side *)comparison->commands->pdata[0])->value < 1]);
}

/* A numeric reference is the one escape that nothing in Markdown or HTML acts on. */
char *markdown_text(const char *text) {
    g_autofree char *printable = terminal_printable(text);
    GString *safe = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (strchr("\\`*_[]<>|&~$#@!:\n", *at))
            g_string_append_printf(safe, "&#%d;", *at == '\n' ? ' ' : *at);
        else
            g_string_append_c(safe, *at);
    }
    return g_string_free(safe, false);
}

static void add_markdown_row(GString *table, const Side *side, Unit unit) {
    const Row row = row_of(side);
    const int decimals = unit.size == 1 || side->value < 10 * unit.size ? 3 : 1;
    g_autofree char *name = markdown_text(side->name);
    g_string_append_printf(table, "| <code>%s</code> | %.*f", name, decimals, row.at[MEAN].value / unit.size);
    if (side->values->len > 1) g_string_append_printf(table, " ± %.*f", decimals, row.at[DEVIATION].value / unit.size);
    g_string_append_printf(table, " | %.*f | %.*f | %.2f", decimals, row.at[LEAST].value / unit.size, decimals,
                           row.at[MOST].value / unit.size, side->ratio);
    if (!isnan(side->low)) g_string_append_printf(table, " (%.2f to %.2f)", side->low, side->high);
    g_string_append(table, " |\n");
}

static void add_markdown(GString *table, const Comparison *comparison, Unit unit) {
    const char *of = comparison_is_by(comparison, BY_CPU_TIME) ? " of CPU" : "";
    g_string_append_printf(table,
                           "| Command | Mean [%s%s] | Min [%s] | Max [%s] | Relative |\n|:---|---:|---:|---:|---:|\n",
                           unit.symbol, of, unit.symbol, unit.symbol);
    FOR_EACH (const Side, side, comparison->commands) add_markdown_row(table, side, unit);
}

/* A spreadsheet runs a cell that starts like a formula, in quotes or not, unless an apostrophe comes first. */
static void add_csv_text(GString *table, const char *text) {
    g_autofree char *printable = terminal_printable(text);
    g_autoptr(GString) cell = g_string_new(printable);
    const bool number = g_regex_match_simple("^[-+]?[0-9.]+$", printable, G_REGEX_DOLLAR_ENDONLY, 0);
    const char first = printable[strspn(printable, " \n")];
    if (first && strchr("=+-@", first) && !number) g_string_prepend_c(cell, '\'');
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(table, strpbrk(printable, ",;\"\n") ? "\"%s\"" : "%s", cell->str);
}

static void add_csv_figures(GString *table, const Row *row, int from, int to, bool heading) {
    for (int i = from; i < to; i++) {
        g_string_append_c(table, ',');
        if (heading) g_string_append(table, row->at[i].name);
        if (!heading && !isnan(row->at[i].value)) g_string_append_printf(table, "%.12g", row->at[i].value);
    }
}

/* hyperfine's columns keep their places, so its parameters come before ours. */
static void add_csv_row(GString *table, const Comparison *comparison, const Side *side, bool heading) {
    const Row row = row_of(side);
    add_csv_text(table, heading ? "command" : side->name);
    add_csv_figures(table, &row, 0, HYPERFINE_COLUMNS, heading);
    FOR_EACH (const Parameter, parameter, side->parameters) {
        g_autofree char *title = g_strconcat("parameter_", parameter->name, NULL);
        add_csv_text(g_string_append_c(table, ','), heading ? title : parameter->value);
    }
    add_csv_figures(table, &row, HYPERFINE_COLUMNS, COLUMNS, heading);
    g_string_append_printf(table, ",%s\n", heading ? "measure" : comparison->measure);
}

static json_t *json_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *json_result(const Comparison *comparison, const Side *side) {
    json_t *result = json_pack("{s:o}", "command", json_text(side->name)), *times = json_array(),
           *parameters = json_object();
    const Row row = row_of(side);
    for (int i = 0; i < COLUMNS; i++)
        json_object_set_new(result, row.at[i].name, json_real(row.at[i].value) ?: json_null());
    for (guint i = 0; i < side->values->len; i++)
        json_array_append_new(times, json_real(reals_values(side->values)[i]));
    FOR_EACH (const Parameter, parameter, side->parameters)
        json_object_set_new(parameters, parameter->name, json_text(parameter->value));
    json_object_update_new(
        result, json_pack("{s:o, s:o, s:s}", "times", times, "parameters", parameters, "measure", comparison->measure));
    return result;
}

static void add_json(GString *text, const Comparison *comparison) {
    json_t *results = json_array(), *document = json_pack("{s:o}", "results", results);
    FOR_EACH (const Side, side, comparison->commands) json_array_append_new(results, json_result(comparison, side));
    char *dumped = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    g_string_append_printf(text, "%s\n", dumped);
    free(dumped);
    json_decref(document);
}

char *comparison_export(const Comparison *comparison, ComparisonExport kind, const char *unit) {
    GString *text = g_string_new(NULL);
    if (kind == EXPORT_MARKDOWN) add_markdown(text, comparison, unit_for(comparison, unit));
    if (kind == EXPORT_JSON) add_json(text, comparison);
    if (kind == EXPORT_CSV) add_csv_row(text, comparison, comparison->commands->pdata[0], true);
    FOR_EACH (const Side, side, comparison->commands)
        if (kind == EXPORT_CSV) add_csv_row(text, comparison, side, false);
    return g_string_free(text, false);
}
