#include "render/perf_table.h"

#include "render/table.h"

#include <inttypes.h>
#include <string.h>

enum { NESTING = 3 };

typedef struct {
    const Terminal *terminal;
    const Overview *report;
    const PerfTableStyle *style;
    const OverviewTable *table;
    Table *cells;
} View;

static const char *const headings[BY_COUNT] = {
    [BY_FUNCTION] = "Symbol", [BY_LINE] = "Source:Line",     [BY_LIBRARY] = "Shared Object",
    [BY_COMMAND] = "Command", [BY_PROCESS] = "Tgid:Command", [BY_THREAD] = "Pid:Command",
    [BY_CPU] = "CPU"};

static OverviewKey key_at(const View *view, guint index) {
    OverviewKey key = 0;
    while (key + 1 < BY_COUNT && !g_str_equal(overview_key_names[key], view->report->keys->pdata[index])) key++;
    return key;
}

static char *text_of(const OverviewRow *row, OverviewKey key) {
    const char *library = basename(row->library ?: "");
    const bool in_kernel = g_str_has_prefix(library, "[kernel") || strstr(library, ".ko");
    switch (key) {
    case BY_FUNCTION: return g_strdup_printf("[%c] %s", in_kernel ? 'k' : '.', row->function);
    case BY_LINE:
        return row->file ? g_strdup_printf("%s:%" PRId64, basename(row->file), row->line) : g_strdup(row->function);
    case BY_LIBRARY: return g_strdup(library);
    case BY_COMMAND: return g_strdup(row->command);
    case BY_CPU: return g_strdup_printf("%03" PRId64, row->cpu);
    default: return g_strdup_printf("%" PRId64 ":%s", key == BY_THREAD ? row->thread : row->process, row->command);
    }
}

static bool is_shown(const View *view, double period) {
    return !(ratio(period, view->table->period) < view->report->least_share);
}

static void add_share(const View *view, int indent, double period) {
    table_cell(view->cells, STYLE_PLAIN, "%*s%*.2f%%", indent, "", view->style->nested ? 6 : 0,
               100 * ratio(period, view->table->period));
}

static void add_row(const View *view, const OverviewRow *row) {
    if (view->report->children_first) add_share(view, 0, row->children_period);
    add_share(view, 0, row->period);
    if (view->style->with_samples) table_cell(view->cells, STYLE_PLAIN, "%" PRId64, row->samples);
    for (guint i = 0; i < view->report->keys->len; i++) {
        g_autofree char *text = text_of(row, key_at(view, i));
        table_cell(view->cells, STYLE_PLAIN, "%s", text ?: "");
    }
}

typedef struct {
    char *text;
    double period, samples;
    GPtrArray *rows;
} Nest;

static void nest_destroy(void *item) {
    Nest *nest = item;
    g_free(nest->text);
    g_ptr_array_unref(nest->rows);
    g_free(nest);
}

static int larger_nest_first(const void *a, const void *b) {
    return larger_first((*(Nest *const *)a)->period, (*(Nest *const *)b)->period);
}

static GPtrArray *nests_of(const GPtrArray *rows, OverviewKey key) {
    GPtrArray *nests = g_ptr_array_new_with_free_func(nest_destroy);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (OverviewRow, row, rows) {
        g_autofree char *text = text_of(row, key) ?: g_strdup("");
        Nest *nest = g_hash_table_lookup(by_text, text);
        if (!nest) {
            nest = g_memdup2(&(Nest){g_steal_pointer(&text), .rows = g_ptr_array_new()}, sizeof *nest);
            g_hash_table_insert(by_text, nest->text, nest);
            g_ptr_array_add(nests, nest);
        }
        nest->period += row->period, nest->samples += row->samples;
        g_ptr_array_add(nest->rows, row);
    }
    g_ptr_array_sort(nests, larger_nest_first);
    return nests;
}

static void add_nested(const View *view, const GPtrArray *rows, guint level) {
    if (level == view->report->keys->len) return;
    g_autoptr(GPtrArray) nests = nests_of(rows, key_at(view, level));
    FOR_EACH (const Nest, nest, nests) {
        if (!is_shown(view, nest->period)) break;
        add_share(view, NESTING * (int)level, nest->period);
        if (view->style->with_samples) table_cell(view->cells, STYLE_PLAIN, "%.0f", nest->samples);
        table_cell(view->cells, STYLE_PLAIN, "%*s%s", NESTING * (int)level, "", nest->text);
        add_nested(view, nest->rows, level + 1);
    }
}

static char *headings_of(const View *view) {
    GString *text = g_string_new(view->style->nested            ? "Overhead"
                                 : view->report->children_first ? ">Children|>Self"
                                                                : ">Overhead");
    if (view->style->with_samples) g_string_append(text, "|>Samples");
    for (guint i = 0; i < view->report->keys->len; i++)
        g_string_append_printf(text, "%s%s", i && view->style->nested ? " / " : "|", headings[key_at(view, i)]);
    return g_string_free(text, false);
}

/* As in perf, a separator within a name becomes a full stop. A spreadsheet must not take a name for a formula. */
static void print_separated(const View *view, int row) {
    const char *separator = view->style->separator;
    for (guint column = 0; column < view->cells->columns; column++) {
        const char *heading = view->cells->headings[column];
        g_autoptr(GString) text =
            g_string_new(row < 0 ? heading + (*heading == '>') : table_cell_at(view->cells, row, column).text);
        if (*heading != '>') g_string_replace(text, separator, ".", 0);
        const char first = text->str[strspn(text->str, " ")];
        if (first && strchr("=+-@\"", first)) g_string_prepend_c(text, '\'');
        fprintf(view->terminal->stream, "%s%s", column ? separator : row < 0 ? "# " : "", text->str);
    }
    terminal_print(view->terminal, STYLE_PLAIN, "\n");
}

static void print_headings(const View *view) {
    terminal_print(view->terminal, STYLE_DIM,
                   "#\n# Samples: %" PRId64 "  of event '%s'\n# Event count (approx.): %" PRId64 "\n#\n",
                   view->table->samples, view->table->event, view->table->period);
    if (view->style->separator) return print_separated(view, -1);
    terminal_print(view->terminal, STYLE_DIM, "#");
    for (char **heading = view->cells->headings; *heading; heading++)
        terminal_print(view->terminal, STYLE_DIM, " %s%s", *heading + (**heading == '>'), heading[1] ? " " : "\n#\n");
}

static void render_one(View *view) {
    g_autofree char *titles = headings_of(view);
    view->cells = table_create_unheaded(titles);
    if (!view->style->quiet) print_headings(view);
    if (view->style->nested) add_nested(view, view->table->rows, 0);
    FOR_EACH (const OverviewRow, row, view->table->rows)
        if (!view->style->nested && is_shown(view, view->report->children_first ? row->children_period : row->period))
            add_row(view, row);
    for (guint row = 0; view->style->separator && row < table_rows(view->cells); row++) print_separated(view, (int)row);
    if (view->style->separator) g_array_set_size(view->cells->cells, 0);
    table_finish(view->cells, view->terminal, 2);
}

void render_perf_tables(const Terminal *terminal, const Overview *report, const PerfTableStyle *style) {
    FOR_EACH (const OverviewTable, table, report->tables) {
        if (table_index) terminal_print(terminal, STYLE_PLAIN, "\n");
        render_one(&(View){terminal, report, style, table});
    }
}
