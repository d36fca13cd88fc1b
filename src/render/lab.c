#include "render/lab.h"

#include "base/units.h"
#include "model/experiment.h"
#include "render/chart.h"
#include "render/findings.h"
#include "render/table.h"

#include <string.h>

enum { INDENT = 2, MOST_COLUMNS = 24 };

static void render_list(const Terminal *terminal, const GPtrArray *experiments) {
    terminal_paragraph(terminal, STYLE_BOLD, 0, "Experiments, each run by `cpuwhy lab NAME`:");
    Table *table = table_create("|");
    FOR_EACH (const Experiment, experiment, experiments) {
        table_cell(table, STYLE_PLAIN, "%s", experiment->name);
        table_cell(table, STYLE_PLAIN, "%s", experiment->summary ?: "");
    }
    table_finish(table, terminal, INDENT);
    FOR_EACH (const Experiment, experiment, experiments) {
        if (!experiment->obstacle) continue;
        terminal_print(terminal, STYLE_PLAIN, "\n");
        terminal_paragraph(terminal, STYLE_WARN, 0, "%s cannot run here: %s.", experiment->name, experiment->obstacle);
    }
}

/* The charts have the times. A table adds the conditions that are featured, or else those that have counts. */
static GPtrArray *rows_to_show(const Terminal *terminal, const Experiment *experiment) {
    bool any_featured = false;
    FOR_EACH (const Condition, condition, experiment->conditions) any_featured |= condition->featured;
    GPtrArray *rows = g_ptr_array_new();
    FOR_EACH (Condition, condition, experiment->conditions)
        if (terminal->verbose || (any_featured ? condition->featured : condition->counts->len > 0))
            g_ptr_array_add(rows, condition);
    return rows;
}

/* The first of each name, among the rows' figures or their counts. */
static GPtrArray *columns_of(const GPtrArray *rows, bool counts) {
    GPtrArray *columns = g_ptr_array_new();
    FOR_EACH (const Condition, row, rows)
        FOR_EACH (Quantity, quantity, counts ? row->counts : row->figures)
            if (columns->len < MOST_COLUMNS && !quantity_named(columns, quantity->name).name)
                g_ptr_array_add(columns, quantity);
    return columns;
}

static void add_headings(GString *headings, const GPtrArray *columns) {
    FOR_EACH (const Quantity, column, columns) {
        g_autofree char *name = g_strdelimit(g_strdup(column->name), "|\n", ' ');
        g_string_append_printf(headings, "|>%s%s", column->source == SOURCE_ESTIMATED ? "~" : "", name);
    }
}

/* Without -v, only the time shows its spread. */
static void add_cells(Table *table, const Terminal *terminal, const GPtrArray *columns, const GPtrArray *quantities) {
    FOR_EACH (const Quantity, column, columns) {
        const Quantity quantity = quantity_named(quantities, column->name);
        const Formatted value =
            quantity.value == round(quantity.value) ? format_count(quantity.value) : format_rounded(quantity.value);
        if (quantity.low < quantity.high && (terminal->verbose || g_str_equal(column->name, "ns")))
            table_cell(table, STYLE_PLAIN, "%s (%s to %s)", value.text, format_rounded(quantity.low).text,
                       format_rounded(quantity.high).text);
        else
            table_cell(table, STYLE_PLAIN, "%s", isnan(quantity.value) ? "-" : value.text);
    }
}

static void render_conditions(const Terminal *terminal, const Experiment *experiment) {
    g_autoptr(GPtrArray) rows = rows_to_show(terminal, experiment);
    if (rows->len == 0) return;
    g_autoptr(GPtrArray) figures = columns_of(rows, false);
    g_autoptr(GPtrArray) counts = columns_of(rows, true);
    g_autofree char *varies = g_strdelimit(g_strdup(experiment->varies ?: ""), "|\n", ' ');
    g_autoptr(GString) headings = g_string_append(g_string_new("|>"), varies);
    add_headings(headings, figures);
    add_headings(headings, counts);
    terminal_print(terminal, STYLE_BOLD, "\nFor each %s\n", experiment->unit ?: "unit of work");
    Table *table = table_create(headings->str);
    table_explain(table, "What the experiment varied, or measured for each unit of work. ~ marks an estimate.");
    FOR_EACH (const Condition, row, rows) {
        table_cell(table, STYLE_PLAIN, "%s", row->name);
        table_cell(table, STYLE_PLAIN, "%s", isnan(row->x) ? "" : format_count(row->x).text);
        add_cells(table, terminal, figures, row->figures);
        add_cells(table, terminal, counts, row->counts);
    }
    table_finish(table, terminal, INDENT);
}

static void render_experiment(const Terminal *terminal, const Run *run, const Experiment *experiment) {
    const Machine *machine = run->machine;
    const char *processor = machine ? machine->microarchitecture ?: machine->model_name : NULL;
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s, on CPU%s %s (%s): %s.", experiment->name,
                       strpbrk(experiment->cpus ?: "", ",-") ? "s" : "", experiment->cpus ?: "?",
                       processor ?: "unknown processor", experiment->summary ?: "");
    terminal_print(terminal, STYLE_PLAIN, "\n");
    Terminal brief = *terminal;
    brief.verbose = false; /* the table below has every figure, once */
    render_charts(&brief, run->charts);
    render_conditions(terminal, experiment);
    if (experiment->uncounted || terminal->verbose) terminal_print(terminal, STYLE_PLAIN, "\n");
    if (terminal->verbose) terminal_paragraph(terminal, STYLE_DIM, 0, "%s", experiment->method ?: "");
    if (experiment->uncounted)
        terminal_paragraph(terminal, STYLE_DIM, 0, "From times alone: %s.", experiment->uncounted);
    render_warnings(terminal, run);
}

void render_lab(const Terminal *terminal, const Run *run) {
    const Experiment *first = run->experiments->len ? run->experiments->pdata[0] : NULL;
    if (first && first->conditions->len)
        render_experiment(terminal, run, first);
    else
        render_list(terminal, run->experiments);
}
