#include "render/overview.h"

#include "base/units.h"
#include "model/overview.h"
#include "model/time_base.h"
#include "render/findings.h"
#include "render/hot_paths.h"
#include "render/profile_tables.h"
#include "render/table.h"

#include <inttypes.h>
#include <string.h>

enum { INDENT = 2, USUAL_ROWS = 25, HOT_LINES = 8, MOST_INDENTS = 40, NAME_BYTES = 100 };

#define USUAL_TREE_SHARE 0.01 /* of a tree's whole */

static const char *plural(int64_t count, const char *ending) {
    return count == 1 ? "" : ending;
}

static void append_source(GString *text, const Run *run) {
    const Profile *profile = run->profile;
    const ThreadUse *busiest = profile->threads->len ? profile->threads->pdata[0] : NULL;
    if (!busiest) return;
    if (profile->process_count > 1)
        g_string_append_printf(text, ", from %s threads in %s processes", format_count(profile->thread_count).text,
                               format_count(profile->process_count).text);
    else if (profile->thread_count > 1)
        g_string_append_printf(text, ", from %s threads of process %" PRId64, format_count(profile->thread_count).text,
                               busiest->process);
    else if (busiest->name)
        g_string_append_printf(text, ", from %s", busiest->name);
}

static void render_headline(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    double samples = 0;
    FOR_EACH (const SampledEvent, event, profile->events) samples += event->samples;
    g_autoptr(GString) text = g_string_new(run->report->file);
    g_string_append_printf(text, ": %s sample%s", samples ? format_count(samples).text : "no", samples == 1 ? "" : "s");
    if (run->elapsed_s > 0) g_string_append_printf(text, " over %s", format_seconds(run->elapsed_s).text);
    if (profile->start_s > 0) g_string_append_printf(text, ", starting %s in", format_seconds(profile->start_s).text);
    append_source(text, run);
    const Overview *report = run->report;
    if (report->filtered_period > 0)
        g_string_append_printf(text, ". The filters keep %.1f%% of the whole",
                               100 * ratio(report->main_period, report->main_period + report->filtered_period));
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s.", text->str);
}

static void render_origin(const Terminal *terminal, const Overview *report) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *const facts[][2] = {
        {"Host", report->host}, {"Kernel", report->kernel}, {"Architecture", report->arch}, {"CPU", report->cpu}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i][1]) g_string_append_printf(text, "%s: %s. ", facts[i][0], facts[i][1]);
    if (!isnan(report->first_s)) g_string_append_printf(text, "Clock: %.6f to %.6f. ", report->first_s, report->last_s);
    FOR_EACH (const char, word, report->recorder)
        g_string_append_printf(text, "%s %s", word_index ? "" : "Recorded by:", word);
    if (text->len) terminal_paragraph(terminal, STYLE_DIM, 0, "%s", g_strchomp(text->str));
}

typedef enum {
    COLUMN_CPU,
    COLUMN_PROCESS,
    COLUMN_THREAD,
    COLUMN_COMMAND,
    COLUMN_LIBRARY,
    COLUMN_LINE,
    COLUMN_FUNCTION,
    COLUMN_TEXT,
    COLUMN_COUNT,
} Column;

#define COLUMN(name) (1U << COLUMN_##name)

static const char *const headings[] = {">CPU",    ">process", ">thread",  "command",
                                       "library", "line",     "function", "source"};

/* Each key brings what helps to recognise it. */
static unsigned columns_of(const Overview *report, const OverviewTable *table) {
    static const unsigned brought[BY_COUNT] = {[BY_FUNCTION] = COLUMN(FUNCTION) | COLUMN(LIBRARY),
                                               [BY_LINE] = COLUMN(LINE) | COLUMN(FUNCTION),
                                               [BY_LIBRARY] = COLUMN(LIBRARY),
                                               [BY_COMMAND] = COLUMN(COMMAND),
                                               [BY_PROCESS] = COLUMN(PROCESS) | COLUMN(COMMAND),
                                               [BY_THREAD] = COLUMN(PROCESS) | COLUMN(THREAD) | COLUMN(COMMAND),
                                               [BY_CPU] = COLUMN(CPU)};
    unsigned columns = 0;
    for (OverviewKey key = 0; key < BY_COUNT; key++)
        if (g_ptr_array_find_with_equal_func(report->keys, overview_key_names[key], g_str_equal, NULL))
            columns |= brought[key];
    FOR_EACH (const OverviewRow, row, table->rows)
        if (row->text) columns |= COLUMN(TEXT);
    return columns;
}

/* The start of a long name says whose function it is, and the end what it takes. The caller frees it. */
static char *fitted(const Terminal *terminal, const char *name) {
    char *valid = g_utf8_make_valid(name, -1);
    const glong length = g_utf8_strlen(valid, -1);
    if (terminal->verbose || length <= NAME_BYTES) return valid;
    g_autofree char *whole = valid;
    return g_strdup_printf("%.*s...%s", (int)(g_utf8_offset_to_pointer(whole, NAME_BYTES * 2 / 3) - whole), whole,
                           g_utf8_offset_to_pointer(whole, length - NAME_BYTES / 3));
}

static char *number_or_none(int64_t number) {
    return number < 0 ? g_strdup("-") : g_strdup_printf("%" PRId64, number);
}

static char *cell_of(const Terminal *terminal, const OverviewRow *row, Column column) {
    const char *library = basename(row->library ?: "");
    switch (column) {
    case COLUMN_CPU: return number_or_none(row->cpu);
    case COLUMN_PROCESS: return number_or_none(row->process);
    case COLUMN_THREAD: return number_or_none(row->thread);
    case COLUMN_COMMAND: return g_strdup(row->command);
    case COLUMN_LIBRARY: return g_strdup(library);
    case COLUMN_LINE:
        return row->file ? g_strdup_printf("%s:%" PRId64, basename(row->file), row->line) : g_strdup(library);
    case COLUMN_FUNCTION: return fitted(terminal, row->function ?: "");
    default: return g_strdup(row->text);
    }
}

static void add_row(Table *cells, const Terminal *terminal, const OverviewTable *table, const OverviewRow *row,
                    unsigned columns, bool with_children) {
    table_cell(cells, STYLE_PLAIN, "%.2f%%", 100 * ratio(row->period, table->period));
    if (with_children) table_cell(cells, STYLE_PLAIN, "%.2f%%", 100 * ratio(row->children_period, table->period));
    table_cell(cells, STYLE_PLAIN, "%s", format_count(row->samples).text);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (!(columns >> column & 1)) continue;
        g_autofree char *text = cell_of(terminal, row, column);
        table_cell(cells, STYLE_PLAIN, "%s", text ?: "");
    }
}

static bool is_shown(const Terminal *terminal, const Overview *report, const OverviewTable *table, guint index) {
    const OverviewRow *row = table->rows->pdata[index];
    const double share = ratio(report->children_first ? row->children_period : row->period, table->period);
    if (!isnan(report->least_share)) return share >= report->least_share;
    return terminal->verbose || (index < USUAL_ROWS && (report->children_first || row->samples));
}

static void render_table(const Terminal *terminal, const Overview *report, const OverviewTable *table) {
    terminal_print(terminal, STYLE_BOLD, "\n%s: %s sample%s, %s %s\n", table->event, format_count(table->samples).text,
                   plural(table->samples, "s"),
                   table->period_is_ns ? format_seconds(table->period * 1e-9).text : format_rounded(table->period).text,
                   table->period_is_ns ? "in all" : "events in all");
    const unsigned columns = columns_of(report, table);
    const bool with_children = table->rows->len && ((OverviewRow *)table->rows->pdata[0])->children_period != UNKNOWN;
    g_autoptr(GString) heading = g_string_new(with_children ? ">self|>children|>samples" : ">self|>samples");
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (columns >> column & 1) g_string_append_printf(heading, "|%s", headings[column]);
    Table *cells = table_create(heading->str);
    guint shown = 0;
    for (; shown < table->rows->len && is_shown(terminal, report, table, shown); shown++)
        add_row(cells, terminal, table, table->rows->pdata[shown], columns, with_children);
    table_finish(cells, terminal, INDENT);
    if (table->row_count > shown)
        terminal_print(terminal, STYLE_DIM, "%*sand %s more%s\n", INDENT, "",
                       format_count(table->row_count - shown).text,
                       terminal->verbose || !isnan(report->least_share) ? "" : ", with -v");
}

typedef struct {
    const Terminal *terminal;
    const GPtrArray *nodes;
    double whole, least;
    Table *cells;
    bool fractal;
} TreeView;

static const CallNode *node_at(const TreeView *view, guint index) {
    return view->nodes->pdata[index];
}

static int larger_node_first(const void *a, const void *b, void *view) {
    return larger_first(node_at(view, *(const guint *)a)->total, node_at(view, *(const guint *)b)->total);
}

/* Adds the nodes of one depth, from `first` on, each followed by those below it. */
static void add_branches(TreeView *view, guint first, int64_t depth) {
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(guint));
    for (guint i = first; i < MIN(view->nodes->len, CALL_TREE_MOST_NODES) && node_at(view, i)->depth >= depth; i++)
        if (node_at(view, i)->depth == depth && node_at(view, i)->total >= view->least) g_array_append_val(branches, i);
    g_array_sort_with_data(branches, larger_node_first, view);
    for (guint i = 0; i < branches->len; i++) {
        const guint index = g_array_index(branches, guint, i);
        const CallNode *node = node_at(view, index);
        g_autofree char *name = fitted(view->terminal, node->function);
        table_cell(view->cells, STYLE_PLAIN, "%.2f%%",
                   100 * ratio(node->total, view->fractal && depth ? node_at(view, first - 1)->total : view->whole));
        table_cell(view->cells, STYLE_PLAIN, "%s", node->module ?: "");
        table_cell(view->cells, STYLE_PLAIN, "%*s%s", 2 * (int)MIN(depth, MOST_INDENTS), "", name);
        add_branches(view, index + 1, depth + 1);
    }
}

static void render_tree(const Terminal *terminal, const Overview *report, const CallTree *tree, const char *title) {
    if (!tree) return;
    TreeView view = {terminal, tree->nodes,
                     (report->main_period + report->filtered_period) * (g_str_equal(tree->unit, "s") ? 1e-9 : 1)};
    FOR_EACH (const CallNode, node, tree->nodes)
        if (node->depth == 0 && !terminal->verbose) view.least += USUAL_TREE_SHARE * node->total;
    if (!isnan(report->least_share)) view.least = report->least_share * view.whole;
    terminal_print(terminal, STYLE_BOLD,
                   report->fractal ? "\n%s in %s, each as a share of the one above it\n"
                                   : "\n%s, as shares of all %s\n",
                   title, report->main_event ?: "samples");
    view.fractal = report->fractal;
    view.cells = table_create(">share|library|function");
    add_branches(&view, 0, 0);
    table_finish(view.cells, terminal, INDENT);
}

static void render_events(const Terminal *terminal, const Overview *report) {
    FOR_EACH (const EventDescription, event, report->events)
        terminal_print(terminal, STYLE_PLAIN, "%s%s%s\n", event->name, terminal->verbose ? ": " : "",
                       terminal->verbose ? event->attributes : "");
}

void render_overview(const Terminal *terminal, const Run *run) {
    const Overview *report = run->report;
    if (report->lists_events || !run->profile) return render_events(terminal, report);
    render_headline(terminal, run);
    if (terminal->verbose) render_origin(terminal, report);
    if (terminal->surface && report->has_stacks) render_hot_paths(terminal, run);
    if (run->call_tree && report->has_stacks) terminal_draw(terminal, PICTURE_FLAME, run);
    FOR_EACH (const OverviewTable, table, report->tables) render_table(terminal, report, table);
    render_tree(terminal, report, report->shows_tree ? run->call_tree : NULL, "Calls");
    render_tree(terminal, report, report->callers, "Callers");
    render_tree(terminal, report, report->callees, "Callees");
}

static void render_cpu_time(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    const double cpu_s = profile->own_s + profile->kernel_s;
    g_autofree char *split = run->report->has_kernel ? g_strdup_printf(": %.0f%% in its own code, %.0f%% in the kernel",
                                                                       100 * ratio(profile->own_s, cpu_s),
                                                                       100 * ratio(profile->kernel_s, cpu_s))
                                                     : g_strdup(" in its own code; the kernel was not sampled");
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s of CPU time (%s)%s.", format_seconds(cpu_s).text,
                       source_names[run->report->seconds_source], split);
}

static void render_time_with_waits(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    if (is_idle(run))
        return terminal_paragraph(terminal, STYLE_PLAIN, 0,
                                  "It was idle, waiting for work: there is nothing to judge.");
    if (!isnan(profile->idle_s))
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "It waited for work for %s, which is left out.",
                           format_seconds(profile->idle_s).text);
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s in its own code, %s in the kernel and %s waiting.",
                       format_seconds(profile->own_s).text, format_seconds(profile->kernel_s).text,
                       format_seconds(profile->blocked_s).text);
}

void render_recording_diagnosis(const Terminal *terminal, const Run *run) {
    const Overview *report = run->report;
    if (!run->profile) return render_events(terminal, report);
    render_headline(terminal, run);
    if (report->has_seconds) (report->has_waits ? render_time_with_waits : render_cpu_time)(terminal, run);
    if (is_idle(run)) return;
    const bool judged = report->has_seconds && !is_too_short(run);
    if (judged) render_hot_paths(terminal, run);
    if (judged) render_processes(terminal, run);
    if (judged && !render_findings(terminal, run->findings, report->has_waits ? "the time" : "the CPU time"))
        terminal_print(terminal, STYLE_BOLD, "\nNo cause found.\n");
    if (judged && (terminal->verbose || !run->hot_paths->len))
        render_hot_lines(terminal, run, terminal->verbose ? USUAL_ROWS : HOT_LINES);
    FOR_EACH (const OverviewTable, table, report->tables)
        if (!judged || terminal->verbose) render_table(terminal, report, table);
    if (run->profile->observations->len) terminal_print(terminal, STYLE_PLAIN, "\n");
    FOR_EACH (const char, observation, run->profile->observations)
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", observation);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0, "%s `cpuwhy -- CMD` also finds stalls in the code itself%s.",
                       !report->has_seconds ? "Causes need samples that stand for time, and these do not."
                       : is_too_short(run)  ? "This is too short to judge."
                       : report->has_waits  ? "This recording shows waits, the allocator, system calls and page faults."
                       : report->has_stacks ? "A recording's stacks show the allocator, system calls and page faults."
                                            : "Without stacks (record -g), a recording shows few causes.",
                       report->has_waits ? "" : ", and waits");
}
