#include "render/comparison.h"

#include "render/comparison_commands.h"
#include "render/comparison_exports.h"
#include "render/findings.h"
#include "render/progress.h"
#include "render/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INDENT = 2, ROWS_SHOWN = 6, MEMBERS_SHOWN = 8, GROUPS_SHOWN = 6, VALUE_WIDTH = 36 };

/* The ratio with the slower side on top. */
static double oriented(const Run *run, double ratio) {
    return g_strcmp0(run->slower, "a") == 0 ? 1 / ratio : ratio;
}

/* "b is slower: it takes 1.20x as long as a" */
static void add_claim(GString *text, const Run *run) {
    const Comparison *comparison = run->comparison;
    const bool memory = comparison_is_by(comparison, BY_MEMORY),
               counted = comparison_is_by(comparison, BY_INSTRUCTIONS);
    const Formatted ratio = format_ratio(oriented(run, comparison->ratio));
    if (run->slower)
        g_string_append_printf(text, "%s %s: it", run->slower,
                               memory    ? "is larger"
                               : counted ? "does more"
                                         : "is slower");
    else
        g_string_append(text, "No difference shown: b");
    g_string_append_printf(text, " takes %s as %s as %s", ratio.text,
                           memory    ? "much memory"
                           : counted ? "many instructions"
                                     : "long",
                           g_strcmp0(run->slower, "a") == 0 ? "b" : "a");
    if (counted && comparison->source == SOURCE_SIMULATED) g_string_append(text, ", by Cachegrind's count");
    if (!memory && !counted && !comparison_is_by(comparison, BY_ELAPSED))
        g_string_append_printf(text, ", by %s", comparison->measure);
}

static char *verdict_of(const Run *run) {
    const Comparison *comparison = run->comparison;
    GString *text = g_string_new(NULL);
    add_claim(text, run);
    const double low = oriented(run, comparison->low), high = oriented(run, comparison->high);
    if (!isnan(low))
        g_string_append_printf(text, " (95%% interval %s to %s)", format_ratio(fmin(low, high)).text,
                               format_ratio(fmax(low, high)).text);
    return g_string_free(g_string_append_c(text, '.'), false);
}

static void render_sides(const Terminal *terminal, const Comparison *comparison) {
    Table *table = table_create_unheaded(comparison->pairs ? "|command|>median|runs" : "||>value|");
    for (int i = 0; i < 2; i++) {
        const Side *side = i ? &comparison->b : &comparison->a;
        g_autofree char *spread = side_spread(comparison, side);
        table_cell(table, STYLE_PLAIN, "%s", i ? "b" : "a");
        table_cell(table, STYLE_PLAIN, "%s", side->name ?: "");
        table_cell(table, STYLE_PLAIN, "%s", comparison->measure ? format_measure(comparison, side->value).text : "");
        table_cell(table, STYLE_PLAIN, "%s", spread);
    }
    table_finish(table, terminal, INDENT);
}

static void add_figure(Table *table, Style style, const Factor *factor, double value) {
    if (isnan(value))
        table_cell(table, style, "-");
    else if (g_strcmp0(factor->unit, "Hz") == 0)
        table_cell(table, style, "%.2f GHz", value / 1e9);
    else if (factor->unit)
        table_cell(table, style, "%s", format_seconds(value).text);
    else if (value < 100)
        table_cell(table, style, "%.2f", value);
    else
        table_cell(table, style, "%s", format_rounded(value).text);
}

static void render_factors(const Terminal *terminal, const Run *run) {
    if (run->comparison->factors->len < 2 || (!run->slower && !terminal->verbose)) return;
    terminal_page_heading(terminal, "What the gap is made of");
    terminal_print(terminal, STYLE_PLAIN, "\n");
    Table *table = table_create("factor|>a|>b|>slows by|>of the gap");
    FOR_EACH (const Factor, factor, run->comparison->factors) {
        const bool idle = fabs(factor->share) < 0.02 &&
                          (g_strcmp0(factor->unit, "s") == 0 || g_str_equal(factor->name, "parallelism"));
        if (idle && !terminal->verbose) continue;
        const Style style = factor->share >= NOTABLE_SHARE ? STYLE_WARN : STYLE_PLAIN;
        table_cell(table, style, "%s", factor->name);
        add_figure(table, style, factor, factor->a);
        add_figure(table, style, factor, factor->b);
        table_cell(table, style, "%s", format_ratio(oriented(run, factor->ratio)).text);
        table_cell(table, style, isnan(factor->share) ? "-" : "%.0f%%", round(100 * factor->share) + 0.0);
    }
    table_finish(table, terminal, INDENT);
}

static Formatted format_amount(double seconds, double events) {
    return isnan(events) ? format_seconds(seconds) : format_rounded(events);
}

static void render_shifts(const Terminal *terminal, const GPtrArray *shifts, const char *headings, guint most) {
    if (shifts->len) terminal_print(terminal, STYLE_PLAIN, "\n");
    Table *table = table_create(headings);
    FOR_EACH (const Shift, shift, shifts) {
        if (!shift->where || (shift_index >= most && !terminal->verbose)) continue;
        g_autofree char *label = shift->where->line > 0 ? place_label(shift->where) : NULL;
        table_cell(table, STYLE_PLAIN, "%s", format_amount(shift->a_s, shift->a_events).text);
        table_cell(table, STYLE_PLAIN, "%s", format_amount(shift->b_s, shift->b_events).text);
        table_cell(table, STYLE_PLAIN, "+- %s", format_amount(shift->error_s, shift->error_events).text);
        const double change = isnan(shift->a_events) ? shift->b_s / shift->a_s : shift->b_events / shift->a_events;
        table_cell(table, STYLE_PLAIN, "%s", isfinite(change) ? format_ratio(change).text : "new");
        table_cell(table, STYLE_PLAIN, "%s", label ?: shift->where->function ?: shift->where->module ?: "?");
    }
    table_finish(table, terminal, INDENT);
}

static void add_value(Table *table, const Terminal *terminal, const char *value) {
    const bool cut = !terminal->verbose && strlen(value) > VALUE_WIDTH;
    table_cell(table, STYLE_PLAIN, "%.*s%s", cut ? VALUE_WIDTH - 3 : G_MAXINT, value, cut ? "..." : "");
}

static void render_bearing(const Terminal *terminal, const GPtrArray *differences, Bearing bearing, const char *heading,
                           guint most) {
    g_autofree char *headings = g_strconcat(heading, "|a|b|", NULL);
    Table *table = table_create(headings);
    guint rows = 0;
    FOR_EACH (const Difference, difference, differences) {
        if (difference->bearing != bearing || rows++ >= most) continue;
        table_cell(table, STYLE_PLAIN, "%s", difference->name);
        add_value(table, terminal, difference->a);
        add_value(table, terminal, difference->b);
        table_cell(table, STYLE_PLAIN, "%s", difference->reason ?: "");
    }
    if (rows) terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(table, terminal, INDENT);
    if (rows > most) terminal_print(terminal, STYLE_DIM, "%*sand %u more, with -v\n", INDENT, "", rows - most);
}

static void render_differences(const Terminal *terminal, const GPtrArray *differences, bool weighed) {
    const guint most = terminal->verbose || !weighed ? G_MAXUINT : ROWS_SHOWN;
    render_bearing(terminal, differences, BEARING_FITS, "could explain it", most);
    render_bearing(terminal, differences, BEARING_UNKNOWN, weighed ? "also differs" : "differs", most);
    render_bearing(terminal, differences, BEARING_RULED_OUT, "ruled out", most);
}

static void render_undecided(const Terminal *terminal, const Comparison *comparison, const char *worse) {
    const Side *a = &comparison->a, *b = &comparison->b;
    const double by_cpu = (b->user_s + b->kernel_s) / (a->user_s + a->kernel_s);
    g_autoptr(GString) advice =
        g_string_new(comparison->pairs ? "More --runs or a longer --budget may settle it."
                                       : "Give diff the two commands, and it repeats them until that is known.");
    if (comparison_is_by(comparison, BY_ELAPSED) && isfinite(by_cpu))
        g_string_append_printf(advice,
                               " So may --by cpu, which other work disturbs less: b's median CPU time is %s a's.",
                               format_ratio(by_cpu).text);
    terminal_paragraph(terminal, STYLE_WARN, 0, "Undecided: b may be more than %g%% %s than a. %s",
                       100 * comparison->limit, worse, advice->str);
}

static void render_gate(const Terminal *terminal, const Comparison *comparison) {
    const char *worse = comparison_is_by(comparison, BY_MEMORY)         ? "larger"
                        : comparison_is_by(comparison, BY_INSTRUCTIONS) ? "dearer in instructions"
                                                                        : "slower";
    const double percent = 100 * comparison->limit;
    if (isnan(percent)) return;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    if (comparison->over_limit)
        terminal_paragraph(terminal, STYLE_BAD, 0, "Failed: b is more than %g%% %s than a.", percent, worse);
    else if (comparison->gate == GATE_PASSED && comparison->commands->len > 2)
        terminal_paragraph(terminal, STYLE_GOOD, 0, "Passed: none is more than %g%% %s than the first.", percent,
                           worse);
    else if (comparison->gate == GATE_PASSED)
        terminal_paragraph(terminal, STYLE_GOOD, 0, "Passed: b is at most %g%% %s than a.", percent, worse);
    else
        render_undecided(terminal, comparison, worse);
}

static void render_pair(const Terminal *terminal, const Run *run) {
    const Comparison *comparison = run->comparison;
    g_autofree char *verdict = comparison->measure ? verdict_of(run) : NULL;
    const bool is_of_time = !comparison_is_by(comparison, BY_MEMORY) && !comparison_is_by(comparison, BY_INSTRUCTIONS);
    const char *of_machines = comparison->differences->len ? "The machines differ." : "The machines are set up alike.";
    if (comparison->commands->len > 2) terminal_print(terminal, STYLE_BOLD, "\nThe widest gap\n");
    terminal_paragraph(terminal, comparison->commands->len > 2 ? STYLE_PLAIN : STYLE_BOLD, 0, "%s",
                       verdict ?: of_machines);
    render_sides(terminal, comparison);
    terminal_draw(terminal, PICTURE_SIDES, comparison);
    if (run->findings->len) terminal_page_heading(terminal, "Causes");
    if (render_findings(terminal, run->findings, "the gap") == 0 && run->slower && is_of_time)
        terminal_print(terminal, STYLE_PLAIN, "\nNo cause found.\n");
    render_factors(terminal, run);
    terminal_draw(terminal, PICTURE_FLAME, run);
    const guint most = run->findings->len ? ROWS_SHOWN / 2 : 2 * ROWS_SHOWN;
    if (comparison->functions->len + comparison->lines->len) terminal_page_heading(terminal, "Code that changed");
    render_shifts(terminal, comparison->functions, ">a|>b|>error|>b/a|function", most);
    render_shifts(terminal, comparison->lines, ">a|>b|>error|>b/a|line", most);
    if (!run->slower && comparison->pairs) return;
    if (comparison->differences->len) terminal_page_heading(terminal, "Settings and counts that differ");
    render_differences(terminal, comparison->differences, run->slower);
}

static void render_group(const Terminal *terminal, const Comparison *comparison, const Group *group, bool usual) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u %s", group->members->len, usual ? "usual" : "odd");
    if (comparison->measure) g_string_append_printf(text, ", at %s", format_measure(comparison, group->least).text);
    if (group->most > group->least)
        g_string_append_printf(text, " to %s", format_measure(comparison, group->most).text);
    if (comparison->measure && !usual) g_string_append_printf(text, ", %s the usual", format_ratio(group->ratio).text);
    terminal_print(terminal, STYLE_BOLD, "\n%s\n", text->str);
    g_string_truncate(text, 0);
    const guint shown = terminal->verbose ? group->members->len : MIN(group->members->len, MEMBERS_SHOWN);
    for (guint i = 0; i < shown; i++) g_string_append_printf(text, "%s ", (char *)group->members->pdata[i]);
    if (shown < group->members->len) g_string_append_printf(text, "and %u more", group->members->len - shown);
    terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", g_strchomp(text->str));
    if (usual) return;
    terminal_paragraph(terminal, STYLE_DIM, INDENT, "Below, a is %s and b is %s.",
                       ((Group *)comparison->groups->pdata[0])->typical, group->typical);
    if (render_findings(terminal, group->findings, "the gap") == 0 && comparison->measure)
        terminal_print(terminal, STYLE_PLAIN, "\n%*sNo cause found.\n", INDENT, "");
    render_differences(terminal, group->differences, comparison->measure);
}

static void render_fleet(const Terminal *terminal, const Comparison *comparison) {
    guint runs = 0;
    FOR_EACH (const Group, group, comparison->groups) runs += group->members->len;
    if (comparison->groups->len == 1)
        terminal_print(terminal, STYLE_BOLD, "All %u are alike in %s.\n", runs, comparison->measure ?: "their set-up");
    else
        terminal_print(terminal, STYLE_BOLD, "%u runs fall into %u groups by %s.\n", runs, comparison->groups->len,
                       comparison->measure ?: "their set-up");
    FOR_EACH (const Group, group, comparison->groups)
        if (group_index < GROUPS_SHOWN || terminal->verbose)
            render_group(terminal, comparison, group, group_index == 0);
    if (comparison->groups->len > GROUPS_SHOWN && !terminal->verbose)
        terminal_print(terminal, STYLE_DIM, "\nand %u smaller groups, with -v\n",
                       comparison->groups->len - GROUPS_SHOWN);
}

static bool has_many(const Comparison *comparison) {
    return comparison->measure && comparison->commands->len && comparison->commands->len != 2;
}

/* Of many commands, two are set side by side only when there is something to add to the table. */
static bool shows_pair(const Run *run) {
    const Comparison *comparison = run->comparison;
    return !has_many(comparison) || run->findings->len || comparison->functions->len || comparison->gate > GATE_PASSED;
}

void render_comparison(const Terminal *terminal, const Run *run) {
    if (has_many(run->comparison)) render_commands(terminal, run);
    if (run->comparison->groups->len)
        render_fleet(terminal, run->comparison);
    else if (shows_pair(run))
        render_pair(terminal, run);
    render_warnings(terminal, run);
    render_gate(terminal, run->comparison);
}

static void render_markdown_commands(const Terminal *terminal, const Comparison *comparison) {
    g_autofree char *verdict = commands_verdict(comparison), *safe = markdown_text(verdict);
    g_autofree char *table = comparison_export(comparison, EXPORT_MARKDOWN, NULL);
    terminal_print(terminal, STYLE_PLAIN, "**%s**\n\n%s\n", safe, table);
}

static void render_markdown_sides(const Terminal *terminal, const Run *run) {
    const Comparison *comparison = run->comparison;
    g_autofree char *verdict = verdict_of(run);
    terminal_print(terminal, STYLE_PLAIN, "**%s**\n\n| | | %s | |\n| --- | --- | ---: | --- |\n", verdict,
                   comparison->measure);
    for (int i = 0; i < 2; i++) {
        const Side *side = i ? &comparison->b : &comparison->a;
        g_autofree char *name = markdown_text(side->name), *spread = side_spread(comparison, side);
        terminal_print(terminal, STYLE_PLAIN, "| %s | <code>%s</code> | %s | %s |\n", i ? "b" : "a", name,
                       format_measure(comparison, side->value).text, spread);
    }
    FOR_EACH (const Finding, finding, run->findings) {
        g_autofree char *label = finding->where ? place_label(finding->where) : NULL;
        g_autofree char *title = markdown_text(finding_title(finding)), *place = markdown_text(label ?: "");
        terminal_print(terminal, STYLE_PLAIN, "%s%u. %s (%s)%s%s\n", finding_index ? "" : "\n", finding_index + 1,
                       title, confidence_names[finding->confidence], label ? " in " : "", place);
    }
    render_gate(terminal, comparison);
    terminal_print(terminal, STYLE_PLAIN, "\n");
}

void render_comparison_markdown(const Terminal *terminal, const Run *run) {
    Terminal plain = *terminal;
    plain.colour = false;
    const bool summarised = run->comparison->measure && run->comparison->groups->len == 0;
    if (has_many(run->comparison)) render_markdown_commands(&plain, run->comparison);
    if (summarised && (shows_pair(run) || run->comparison->gate)) render_markdown_sides(&plain, run);
    char *report = NULL;
    size_t length;
    Terminal memory = plain;
    memory.stream = open_memstream(&report, &length);
    render_comparison(&memory, run);
    fclose(memory.stream);
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(report, fence->str)) g_string_append(fence, "```");
    terminal_print(&plain, STYLE_PLAIN, "<details%s><summary>Report</summary>\n\n%stext\n%s%s\n\n</details>\n",
                   summarised ? "" : " open", fence->str, report, fence->str);
    free(report);
}

void render_timing_progress(double share, int64_t rounds) {
    g_autofree char *note = g_strdup_printf("%" PRId64 " runs of each", rounds);
    render_progress(share, note);
}
