/* perf stat's --table and --metric-only. */
#include "base/reals.h"
#include "metrics/metrics.h"
#include "render/counts.h"
#include "render/stat.h"
#include "render/table.h"

#include <string.h>

enum { BAR_WIDTH = 20, COLUMN_WIDTH = 12, TIME_WIDTH = 16 };

void render_stat_repeats(const Terminal *terminal, const Run *run) {
    const GArray *times = run->counting->runs_s;
    const double longest = reals_quantile(times, 1);
    terminal_print(terminal, STYLE_BOLD, "\nEach run\n");
    Table *table = table_create(">seconds|>from the mean|");
    for (guint i = 0; i < times->len; i++) {
        g_autofree char *bar = g_strnfill((gsize)ceil(BAR_WIDTH * ratio(real_at(times, i), longest)), '#');
        table_cell(table, STYLE_PLAIN, "%.6f", real_at(times, i));
        table_cell(table, STYLE_PLAIN, "%+.6f", real_at(times, i) - run->elapsed_s);
        table_cell(table, STYLE_DIM, "%s", bar);
    }
    table_finish(table, terminal, 2);
}

static void add_field(GString *line, const char *separator, int width, const char *text) {
    g_autofree char *printable = g_strdelimit(terminal_printable(text), "\n", ' ');
    g_string_append_printf(line, "%*s%s", separator ? 0 : width, printable, separator ?: "  ");
}

/* Every row has a column for each metric of the whole. With no part, it is their names. */
static void print_row(const Terminal *terminal, const Run *run, const CountedPart *part, const char *separator,
                      double at_s) {
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *time = g_strdup_printf("%.9f", at_s);
    if (!isnan(at_s)) add_field(line, separator, TIME_WIDTH, part ? time : "time");
    if (run->counting->parts->len > 1)
        add_field(line, separator, COLUMN_WIDTH, part ? part->name ?: part->cgroup ?: "" : "part");
    FOR_EACH (const Metric, whole, run->metrics) {
        const Metric *metric = part ? metric_find(part->metrics, whole->name) : NULL;
        const bool known = metric && !isnan(metric->value);
        Formatted value = known ? format_metric(metric) : (Formatted){"-"};
        if (separator) *value.text = '\0';
        if (separator && known)
            g_snprintf(value.text, sizeof value.text, "%.6g", metric->value * (metric_is_share(metric) ? 100 : 1));
        add_field(line, separator, MAX(COLUMN_WIDTH, (int)strlen(whole->name)), part ? value.text : whole->name);
    }
    g_string_truncate(line, line->len - MIN(line->len, strlen(separator ?: "  ")));
    fprintf(terminal->stream, "%s\n", line->str);
}

void render_stat_metrics(const Terminal *terminal, const Run *run, const char *separator, double at_s, bool headed) {
    if (headed) print_row(terminal, run, NULL, separator, at_s);
    if (run->counting->parts->len <= 1)
        return print_row(terminal, run, &(CountedPart){.metrics = run->metrics}, separator, at_s);
    FOR_EACH (const CountedPart, part, run->counting->parts) print_row(terminal, run, part, separator, at_s);
}
