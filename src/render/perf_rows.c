#include "render/perf_rows.h"

#include "metrics/hybrid.h"
#include "metrics/metrics.h"
#include "metrics/spelling.h"
#include "render/terminal.h"

#include <string.h>

typedef struct {
    FILE *stream;
    const char *separator;
    const Counting *counting;
    const CountedPart *part;
    double at_s;
    int fields; /* so far in this row */
} Rows;

/* Quoted only where it would otherwise be split; never something that a spreadsheet would run. */
static void put_csv(Rows *rows, const char *text) {
    g_autofree char *printable = g_strdelimit(terminal_printable(text), "\n", ' ');
    g_autoptr(GString) field = g_string_new(printable);
    if (*printable && strchr("=+-@", *printable)) g_string_prepend_c(field, '\'');
    const bool quoted =
        g_string_replace(field, "\"", "\"\"", 0) || (strstr(printable, rows->separator) && *rows->separator != ' ');
    fprintf(rows->stream, quoted ? "%s\"%s\"" : "%s%s", rows->fields++ ? rows->separator : "", field->str);
}

static void put_as_is(Rows *rows, const char *key, const char *text) {
    if (rows->separator)
        fprintf(rows->stream, "%s%s", rows->fields++ ? rows->separator : "", text);
    else
        fprintf(rows->stream, "%s\"%s\" : %s", rows->fields++ ? ", " : "{", key, text);
}

static void put_text(Rows *rows, const char *key, const char *text) {
    if (rows->separator) {
        put_csv(rows, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_auto_t *string = json_string(valid);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    put_as_is(rows, key, quoted);
}

static void put_number(Rows *rows, const char *key, int decimals, double number, const char *csv_suffix) {
    g_autofree char *text = g_strdup_printf("%.*f%s", decimals, number, rows->separator ? csv_suffix : "");
    put_as_is(rows, key, text);
}

static void begin_row(Rows *rows) {
    const char *breakdown = rows->counting->breakdown, *name = rows->part->name;
    rows->fields = 0;
    g_autofree char *time = g_strdup_printf("%*.9f", rows->separator ? 16 : 0, rows->at_s);
    if (!isnan(rows->at_s)) put_as_is(rows, "interval", time);
    if (!breakdown || !name) return;
    const bool by_cpu = g_str_equal(breakdown, "cpu");
    put_text(rows, breakdown, by_cpu && !rows->separator ? name + strlen("CPU") : name);
    if (!by_cpu && !g_str_equal(breakdown, "thread")) put_number(rows, "aggregate-number", 0, rows->part->cpus, "");
}

static void end_row(Rows *rows, double value, int decimals, const char *unit) {
    if (isnan(value))
        put_as_is(rows, "metric-value", rows->separator ? "" : "0.000000");
    else
        put_number(rows, "metric-value", rows->separator ? decimals : 6, value, "");
    put_text(rows, "metric-unit", isnan(value) ? "" : unit);
    fputs(rows->separator ? "\n" : "}\n", rows->stream);
}

/* The metric that perf puts beside an event, in perf's words. */
static const struct {
    const char *event, *metric, *unit;
    int decimals;
} beside[] = {
    {"task-clock", "cpus_used", "CPUs utilized", 3},
    {"cycles", "clock_ghz", "GHz", 3},
    {"instructions", "ipc", "insn per cycle", 2},
    {"branch-misses", "branch_miss_rate", "of all branches", 2},
    {"cache-misses", "cache_miss_rate", "of all cache refs", 3},
    {"stalled-cycles-frontend", "frontend_stall_share", "frontend cycles idle", 2},
    {"stalled-cycles-backend", "backend_stall_share", "backend cycles idle", 2},
    {"l1-dcache-load-misses", "l1d_miss_rate", "of all L1-dcache accesses", 2},
    {"llc-load-misses", "llc_miss_rate", "of all LL-cache accesses", 2},
};

static double printed_value(const Metric *metric) {
    return metric ? metric->value * (metric_is_share(metric) ? 100 : 1) : NAN;
}

/* The metric for the same core type and privilege level as the count. */
static const Metric *metric_beside(const CountedPart *part, const char *name, const Spelling *count) {
    const Metric *best = NULL;
    FOR_EACH (const Metric, metric, part->metrics) {
        const Spelling spelling = spelling_of(metric->name);
        if (!g_str_equal(spelling.key, name) || (*spelling.core_type && spelling.core_type != count->core_type))
            continue;
        if (*spelling.privilege ? spelling.privilege == count->privilege : !best) best = metric;
    }
    return best;
}

/* Beside any other event goes its rate for each second on a CPU. */
static void end_with_rate(Rows *rows, const Count *count) {
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double rate = NAN;
    FOR_EACH (const Count, clock, rows->part->counts) {
        const char *key = spelling_of(clock->name).key;
        if (clock->value > 0 && (g_str_equal(key, "task-clock") || g_str_equal(key, "cpu-clock")))
            rate = 1000 * count->value / clock->value;
    }
    size_t unit = 0;
    for (; rate >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++) rate /= 1000;
    end_row(rows, rate, 3, units[unit]);
}

static void end_count_row(Rows *rows, const Count *count, double elapsed_s) {
    const Spelling spelling = spelling_of(count->name);
    for (size_t i = 0; i < G_N_ELEMENTS(beside); i++) {
        if (!g_str_equal(spelling.key, beside[i].event)) continue;
        const Metric *metric = count->status ? NULL : metric_beside(rows->part, beside[i].metric, &spelling);
        end_row(rows, printed_value(metric), beside[i].decimals, beside[i].unit);
        return;
    }
    if (g_str_equal(spelling.key, "cpu-clock"))
        end_row(rows, elapsed_s > 0 ? count->value / 1000 / elapsed_s : NAN, 3, "CPUs utilized");
    else
        end_with_rate(rows, count);
}

/* perf has no row for a hybrid CPU's total, and a script that adds up the rows would count it twice. */
static void put_count(Rows *rows, const Count *count, double elapsed_s) {
    if (hybrid_is_total(rows->part->counts, count)) return;
    const int decimals = !rows->separator ? 6 : count->unit && !g_str_equal(count->unit, "ns") ? 2 : 0;
    g_autofree char *value = count->status ? g_strdup_printf("<%s>", count_status_names[count->status])
                                           : g_strdup_printf("%.*f", decimals, count->value);
    g_autofree char *name = g_strndup(count->name, spelling_length(count->name));
    begin_row(rows);
    put_text(rows, "counter-value", value);
    put_text(rows, "unit", count->unit ?: "");
    put_text(rows, "event", name);
    if (rows->part->cgroup) put_text(rows, "cgroup", rows->part->cgroup);
    if (rows->counting->repeats > 1)
        put_number(rows, "variance", 2, isnan(count->variation) ? 0 : 100 * count->variation, "%");
    put_number(rows, "event-runtime", 0, isnan(count->running_s) ? 0 : count->running_s * 1e9, "");
    put_number(rows, "pcnt-running", 2, isnan(count->coverage) ? 100 : 100 * count->coverage, "");
    end_count_row(rows, count, elapsed_s);
}

/* A metric that was asked for has a row of its own, with the count's columns empty. */
static void put_metric(Rows *rows, const Metric *metric) {
    begin_row(rows);
    for (int i = 0; rows->separator && i < 3; i++) put_csv(rows, "");
    if (rows->part->cgroup) put_text(rows, "cgroup", rows->part->cgroup);
    for (int i = 0; rows->separator && i < 2 + (rows->counting->repeats > 1); i++) put_csv(rows, "");
    g_autofree char *unit = g_strconcat(metric_is_share(metric) ? "%" : metric->unit ?: "", metric->unit ? "  " : "", metric->name, NULL);
    end_row(rows, printed_value(metric), 2, unit);
}

static void put_metrics(Rows *rows, const CountedPart *part) {
    rows->part = part;
    FOR_EACH (const Metric, metric, part->metrics)
        if (!isnan(metric->value) &&
            g_ptr_array_find_with_equal_func(rows->counting->asked, spelling_of(metric->name).key, g_str_equal, NULL))
            put_metric(rows, metric);
}

static void put_part(Rows *rows, const CountedPart *part, double elapsed_s) {
    rows->part = part;
    FOR_EACH (const Count, count, part->counts) put_count(rows, count, elapsed_s);
    put_metrics(rows, part);
}

static void put_event_by_event(Rows *rows, const Run *run) {
    FOR_EACH (const Count, total, run->counts)
        FOR_EACH (const CountedPart, part, run->counting->parts) {
            const Count *count = count_find(part->counts, total->name);
            rows->part = part;
            if (count) put_count(rows, count, run->elapsed_s);
        }
    FOR_EACH (const CountedPart, part, run->counting->parts) put_metrics(rows, part);
}

/* perf lists CPUs and threads event by event, and cores and sockets one by one. */
void render_perf_rows(FILE *stream, const char *separator, const Run *run, double at_s) {
    Rows rows = {stream, separator, run->counting, .at_s = at_s};
    const CountedPart whole = {.counts = run->counts, .metrics = run->metrics};
    if (!run->counting->parts->len)
        put_part(&rows, &whole, run->elapsed_s);
    else if (g_strv_contains((const char *[]){"cpu", "thread", NULL}, run->counting->breakdown ?: ""))
        put_event_by_event(&rows, run);
    else
        FOR_EACH (const CountedPart, part, run->counting->parts) put_part(&rows, part, run->elapsed_s);
}
