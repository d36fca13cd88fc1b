#include "render/counts.h"

#include "metrics/metrics.h"
#include "render/table.h"

#include <string.h>

/* Names with no value, gathered under each reason, so that a missing PMU is explained once. */
typedef struct {
    GPtrArray *reasons, *names;
} Absences;

static void free_string(void *string) {
    g_string_free(string, true);
}

static Absences absences_create(void) {
    return (Absences){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(free_string)};
}

static void absences_add(const Absences *absences, const char *name, const char *state, const char *reason) {
    g_autofree char *text = state && reason && !g_str_equal(state, reason) ? g_strdup_printf("%s (%s)", state, reason) : g_strdup(state ?: reason ?: "no value");
    guint index;
    if (g_ptr_array_find_with_equal_func(absences->reasons, text, g_str_equal, &index)) {
        g_string_append_printf(absences->names->pdata[index], ", %s", name);
        return;
    }
    g_ptr_array_add(absences->reasons, g_steal_pointer(&text));
    g_ptr_array_add(absences->names, g_string_new(name));
}

static void absences_finish(const Absences *absences, const Terminal *terminal) {
    FOR_EACH (const GString, names, absences->names)
        terminal_paragraph(terminal, STYLE_DIM, 2, "%s: %s", names->str, (char *)absences->reasons->pdata[names_index]);
    g_ptr_array_unref(absences->reasons);
    g_ptr_array_unref(absences->names);
}

Formatted format_count_value(const Count *count) {
    Formatted result = format_count(count->value);
    if (count->unit && count->value != trunc(count->value))
        g_snprintf(result.text, sizeof result.text, "%.2f", count->value);
    return result;
}

/* In a terminal, the reader has just asked for the counting or pasted its result. A page is read by others. */
static void append_source(GString *note, const Terminal *terminal, Source source) {
    if (source == SOURCE_SCALED || (!terminal->surface && (source == SOURCE_COUNTED || source == SOURCE_IMPORTED)))
        return;
    g_string_append_printf(note, "%s%s", note->len && !g_str_has_suffix(note->str, " ") ? ", " : "",
                           source_names[source]);
}

static void add_count(Table *table, const Terminal *terminal, const Count *count) {
    table_cell(table, STYLE_PLAIN, "%s", format_count_value(count).text);
    table_cell(table, STYLE_PLAIN, "%s", count->unit ?: "");
    table_cell(table, STYLE_PLAIN, "%s", count->name);
    g_autoptr(GString) note = g_string_new(NULL);
    if (count->source == SOURCE_ESTIMATED && !isnan(count->variation + count->coverage))
        g_string_append_printf(note, "give or take %.0f%%  ", 100 * 1.96 * count->variation);
    else if (!isnan(count->variation))
        g_string_append_printf(note, "+- %.2f%%  ", 100 * count->variation);
    if (count->coverage < 1) g_string_append_printf(note, "scaled from %.1f%% of the time", 100 * count->coverage);
    append_source(note, terminal, count->source);
    table_cell(table, STYLE_PLAIN, "%s", note->str);
}

void render_counts(const Terminal *terminal, const GPtrArray *counts) {
    if (!counts->len) return;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    Table *table = table_create_unheaded(">count||event|");
    const Absences absences = absences_create();
    FOR_EACH (const Count, count, counts) {
        if (!isnan(count->value))
            add_count(table, terminal, count);
        else
            absences_add(&absences, count->name, count->status ? count_status_names[count->status] : NULL,
                         count->reason);
    }
    table_finish(table, terminal, 2);
    absences_finish(&absences, terminal);
}

Formatted format_metric(const Metric *metric) {
    Formatted result = {"-"};
    if (isnan(metric->value)) return result;
    if (metric_is_share(metric))
        g_snprintf(result.text, sizeof result.text, "%.1f%%", 100 * metric->value);
    else if (fabs(metric->value) < 10 && metric->value != trunc(metric->value))
        g_snprintf(result.text, sizeof result.text, "%.2f %s", metric->value, metric->unit ?: "");
    else
        g_snprintf(result.text, sizeof result.text, "%s %s", format_rounded(metric->value).text, metric->unit ?: "");
    g_strchomp(result.text);
    return result;
}

static void add_metric(Table *table, const Terminal *terminal, const Metric *metric) {
    const MetricDefinition *definition = metric_definition(metric->name);
    const Style style = metric->standing ? STYLE_WARN : STYLE_PLAIN;
    table_cell(table, style, "%s", format_metric(metric).text);
    table_cell(table, style, "%*s%s", 2 * (int)CLAMP(metric->level - 1, 0, 9), "", metric->name);
    table_cell(table, style, "%s", definition && metric->level == UNKNOWN ? definition->title : "");
    g_autoptr(GString) note = g_string_new(NULL);
    if (metric->standing) g_string_append_printf(note, "<- %s  ", standing_names[metric->standing]);
    if (metric->coverage < 1) g_string_append_printf(note, "from %.0f%% of the time", 100 * metric->coverage);
    append_source(note, terminal, metric->source);
    table_cell(table, style, "%s", note->str);
}

static void print_table(const Terminal *terminal, const GPtrArray *metrics, bool tree) {
    Table *table = table_create_unheaded(">value|metric|meaning|");
    bool any = false;
    FOR_EACH (const Metric, metric, metrics) {
        if (isnan(metric->value) || (metric->level != UNKNOWN) != tree) continue;
        add_metric(table, terminal, metric);
        any = true;
    }
    if (any) terminal_print(terminal, STYLE_PLAIN, "\n");
    if (any && tree) {
        terminal_print(terminal, STYLE_BOLD, "  Top-down (levels 1 and 2 are shares of the issue slots):\n");
        terminal_draw(terminal, PICTURE_TOP_DOWN, metrics);
    }
    table_finish(table, terminal, 2);
}

static void print_meaning(const Terminal *terminal, const Metric *metric, const MetricDefinition *definition) {
    g_autofree char *range = definition_normal_range(definition);
    g_autofree char *normal = range ? g_strdup_printf(" (normal: %s)", range) : g_strdup("");
    terminal_paragraph(terminal, metric->standing ? STYLE_PLAIN : STYLE_DIM, 2, "%s is %s%s. %s", metric->name,
                       format_metric(metric).text, normal, definition->meaning);
    if (terminal->verbose && metric->level == UNKNOWN)
        terminal_paragraph(terminal, STYLE_DIM, 4, "= %s", definition->text);
}

void render_metrics(const Terminal *terminal, const GPtrArray *metrics) {
    print_table(terminal, metrics, false);
    print_table(terminal, metrics, true);
    const Absences absences = absences_create();
    int notes = 0;
    FOR_EACH (const Metric, metric, metrics) {
        const MetricDefinition *definition = metric_definition(metric->name);
        if (!isnan(metric->value) && !(definition && (metric->standing || terminal->verbose))) continue;
        if (!notes++) terminal_print(terminal, STYLE_PLAIN, "\n");
        if (isnan(metric->value))
            absences_add(&absences, metric->name, "withheld", metric->reason);
        else
            print_meaning(terminal, metric, definition);
    }
    absences_finish(&absences, terminal);
}
