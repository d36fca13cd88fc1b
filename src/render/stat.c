#include "render/stat.h"

#include "metrics/metrics.h"
#include "render/counts.h"
#include "render/findings.h"
#include "render/regions.h"
#include "render/table.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_COMMAND = 60 };

static void append_subject(GString *line, const Run *run) {
    if (run->counting->target) {
        g_string_append_printf(line, "Counted %s", run->counting->target);
        return;
    }
    g_autoptr(GString) words = g_string_new(NULL);
    FOR_EACH (const char, word, run->command) g_string_append_printf(words, "%s%s", word_index ? " " : "", word);
    g_autofree char *valid = terminal_printable(words->str);
    g_autofree char *start = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), LONGEST_COMMAND));
    g_string_append_printf(line, "%s%s", start, valid[strlen(start)] ? "..." : "");
    g_string_append(line, isnan(run->user_s) ? " was counted" : " ran");
}

static void print_headline(const Terminal *terminal, const Run *run) {
    const Counting *counting = run->counting;
    g_autoptr(GString) line = g_string_new(NULL);
    append_subject(line, run);
    g_string_append_printf(line, " for %s", format_seconds(run->elapsed_s).text);
    if (!isnan(counting->elapsed_variation))
        g_string_append_printf(line, " +- %.2f%%", 100 * counting->elapsed_variation);
    if (!isnan(run->user_s))
        g_string_append_printf(line, ": %s in user space, %s in the kernel", format_seconds(run->user_s).text,
                               format_seconds(run->kernel_s).text);
    if (counting->repeats > 1) g_string_append_printf(line, ". Means of %" PRId64 " repeats", counting->repeats);
    if (counting->passes > 1) g_string_append_printf(line, ". The events took %" PRId64 " runs", counting->passes);
    if (run->exit_code > 0) g_string_append_printf(line, ". It exited with status %" PRId64, run->exit_code);
    if (run->signal > 0) g_string_append_printf(line, ". It ended by signal %" PRId64, run->signal);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s.", line->str);
}

/* What was asked for, and the few metrics that sum up the rest. */
static bool is_headline_metric(const Terminal *terminal, const Counting *counting, const Metric *metric) {
    const MetricDefinition *definition = metric_definition(metric->name);
    if (terminal->verbose || !definition || metric->standing || strstr(definition->sets ?: "", "summary")) return true;
    return g_ptr_array_find_with_equal_func(counting->asked, definition->name, g_str_equal, NULL);
}

static void print_rows(const Terminal *terminal, const Counting *counting, const char *lead, const CountedPart *part) {
    FOR_EACH (const Count, count, part->counts) {
        if (count->status && count->status != COUNT_NOT_COUNTED) continue; /* explained once, in the totals */
        terminal_print(terminal, STYLE_PLAIN, "%s %18s %-6s %s", lead,
                       count->status ? "<not counted>" : format_count_value(count).text, count->unit ?: "",
                       count->name);
        if (count->coverage < 1 && !count->status)
            terminal_print(terminal, STYLE_DIM, "  (%.1f%% of the time)", 100 * count->coverage);
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
    FOR_EACH (const Metric, metric, part->metrics) {
        if (isnan(metric->value) || !is_headline_metric(terminal, counting, metric)) continue;
        terminal_print(terminal, metric->standing ? STYLE_WARN : STYLE_PLAIN, "%s %25s # %s %s%s%s", lead, "",
                       format_metric(metric).text, metric->name, metric->standing ? "  <- " : "",
                       metric->standing ? standing_names[metric->standing] : "");
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
}

static char *label_of(const CountedPart *part) {
    return g_strconcat(part->name ?: "", part->name && part->cgroup ? " " : "", part->cgroup, NULL);
}

static void print_parts(const Terminal *terminal, const Counting *counting, const char *time) {
    int width = 0;
    FOR_EACH (const CountedPart, part, counting->parts) {
        g_autofree char *label = label_of(part);
        width = MAX(width, (int)strlen(label));
    }
    FOR_EACH (const CountedPart, part, counting->parts) {
        g_autofree char *label = g_strdelimit(label_of(part), "\n", ' '),
                        *lead = g_strdup_printf("%s  %-*s", time, width, label);
        print_rows(terminal, counting, lead, part);
    }
}

void render_stat_interval_heading(const Terminal *terminal) {
    terminal_print(terminal, STYLE_DIM, "#%15s %18s %-6s %s\n", "time", "counts", "unit", "events");
}

void render_stat_interval(const Terminal *terminal, const Run *interval, double at_s) {
    g_autofree char *time = g_strdup_printf("%16.9f", at_s);
    if (!interval->counting->parts->len)
        print_rows(terminal, interval->counting, time,
                   &(CountedPart){.counts = interval->counts, .metrics = interval->metrics});
    print_parts(terminal, interval->counting, time);
}

/* Where there are more steps than columns, a column shows one of its steps: a mean would show a level that never was.
 */
static void print_sparkline(const Terminal *terminal, const CountedTimeline *line) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const guint steps = line->values->len, columns = MIN(steps, (guint)terminal->width - 4);
    double top = 0;
    for (guint step = 0; step < steps; step++) top = fmax(top, g_array_index(line->values, double, step));
    g_autoptr(GString) spark = g_string_new(NULL), letters = g_string_new(NULL);
    for (guint column = 0; column < columns; column++) {
        const guint step = column * steps / columns;
        const double value = g_array_index(line->values, double, step);
        g_string_append(spark, value >= 0 ? bars[lround(ratio(value, top) * (G_N_ELEMENTS(bars) - 1))] : " ");
        if (line->phases && step < strlen(line->phases)) g_string_append_c(letters, line->phases[step]);
    }
    terminal_print(terminal, STYLE_PLAIN, "\n  %s through the run, from 0 to %.2f:\n  %s\n", line->metric, top,
                   spark->str);
    if (letters->len) terminal_print(terminal, STYLE_DIM, "  %s\n", letters->str);
}

static void print_phases(const Terminal *terminal, const Run *run) {
    const GPtrArray *phases = run->counting->phases;
    g_autoptr(GString) headings = g_string_new("phase");
    FOR_EACH (const CountedPhase, phase, phases)
        g_string_append_printf(headings, "|>%c", 'A' + (int)(phase_index % 26));
    Table *table = table_create(headings->str);
    table_explain(table, "The figures in the phase with this letter on the timeline.");
    table_cell(table, STYLE_PLAIN, "time");
    FOR_EACH (const CountedPhase, phase, phases)
        table_cell(table, STYLE_PLAIN, "%s", format_seconds(phase->seconds).text);
    table_cell(table, STYLE_PLAIN, "stretches");
    FOR_EACH (const CountedPhase, phase, phases) table_cell(table, STYLE_PLAIN, "%" PRId64, phase->stretches);
    FOR_EACH (const Metric, whole, run->metrics) {
        if (isnan(whole->value)) continue;
        table_cell(table, STYLE_PLAIN, "%s", whole->name);
        FOR_EACH (const CountedPhase, phase, phases) {
            const Metric *metric = metric_find(phase->metrics, whole->name);
            table_cell(table, metric && metric->standing ? STYLE_WARN : STYLE_PLAIN, "%s",
                       metric ? format_metric(metric).text : "-");
        }
    }
    terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(table, terminal, 2);
}

void render_stat(const Terminal *terminal, const Run *run) {
    const Counting *counting = run->counting;
    print_headline(terminal, run);
    if (counting->parts->len > 1) {
        terminal_print(terminal, STYLE_PLAIN, "\n");
        print_parts(terminal, counting, "");
        terminal_print(terminal, STYLE_PLAIN, "\n  In all:\n");
    }
    render_counts(terminal, run->counts);
    render_metrics(terminal, run->metrics);
    if (counting->timeline && (counting->phases->len || terminal->verbose) &&
        !terminal_draw(terminal, PICTURE_TIMELINE, run))
        print_sparkline(terminal, counting->timeline);
    if (counting->phases->len) print_phases(terminal, run);
    render_regions(terminal, run);
    render_warnings(terminal, run);
}
