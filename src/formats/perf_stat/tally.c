#include "formats/perf_stat/tally.h"

#include "formats/perf_stat/printed.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ROWS_AT_ONCE = 1 << 20 };
#define REPEATS_DISAGREE 2.0 /* copies of one event, counted at different moments, agree better than this */

typedef struct {
    char *name;
    double sum[MARK_KINDS];
    int64_t rows;      /* with a value */
    int64_t estimates; /* rows that were counted for part of the time */
    double running;    /* summed over those */
    double spread;
    char *unit; /* NULL when it counts whole events */
    CountStatus status;
    char *damaged;   /* where a value could not be read */
    char *ambiguous; /* where a value has two readings */
    bool disagrees;  /* it was printed again with another value */
} Total;

struct Tally {
    char *subject, *label, *warning;
    GPtrArray *totals;
    PrintedMetrics *printed;
    GHashTable *by_name; /* of totals */
    GHashTable *seen;    /* the rows of the present interval */
    GString *key;
    char *first_row;
    Total *last;
    Locale locale;
    double elapsed_s, user_s, kernel_s, spread;
    double first_time_s, last_time_s;
    int64_t intervals, distinct_rows, familiar_rows;
    int64_t first_line;
    bool closed; /* its elapsed time has come after its counts */
    bool tabular, simpleperf, multiplexed;
    double least_running; /* of simpleperf's counts, against its clock's */
    double clock_running;
    bool broken_down; /* by interval, CPU or thread */
    bool on_cpus;     /* its rows are of CPUs, so they count whatever ran there */
};

static void total_destroy(void *item) {
    Total *total = item;
    g_free(total->name);
    g_free(total->unit);
    g_free(total->damaged);
    g_free(total->ambiguous);
    g_free(total);
}

Tally *tally_create(const char *subject) {
    Tally *tally = g_new0(Tally, 1);
    tally->subject = g_strdup(subject);
    tally->totals = g_ptr_array_new_with_free_func(total_destroy);
    tally->printed = printed_create();
    tally->label = g_strdup("");
    tally->least_running = tally->clock_running = 1;
    tally->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    tally->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tally->key = g_string_new(NULL);
    tally->elapsed_s = tally->user_s = tally->kernel_s = tally->spread = tally->last_time_s = NAN;
    return tally;
}

void tally_destroy(Tally *tally) {
    g_free(tally->subject);
    g_free(tally->first_row);
    g_ptr_array_unref(tally->totals);
    printed_destroy(tally->printed);
    g_free(tally->label);
    g_free(tally->warning);
    g_hash_table_unref(tally->by_name);
    g_hash_table_unref(tally->seen);
    g_string_free(tally->key, true);
    g_free(tally);
}

const char *tally_label(const Tally *tally) {
    return tally->label;
}

void tally_set_label(Tally *tally, const char *label) {
    g_free(tally->label);
    tally->label = g_utf8_make_valid(label, -1);
}

void tally_warn(Tally *tally, const char *warning) {
    if (!tally->warning) tally->warning = g_utf8_make_valid(warning, -1);
}

void tally_set_simpleperf(Tally *tally) {
    tally->simpleperf = true;
}

int64_t tally_first_line(const Tally *tally) {
    return tally->first_line;
}

void tally_forget_counts(Tally *tally) {
    g_hash_table_remove_all(tally->by_name);
    g_hash_table_remove_all(tally->seen);
    g_ptr_array_set_size(tally->totals, 0);
    g_clear_pointer(&tally->first_row, g_free);
    printed_destroy(tally->printed);
    tally->printed = printed_create();
    tally->last = NULL;
    tally->broken_down = false;
}

bool tally_borrow_times(Tally *tally, const Tally *other) {
    if (other->totals->len || isnan(other->elapsed_s + other->user_s) || !isnan(tally->elapsed_s)) return false;
    tally->elapsed_s = other->elapsed_s;
    tally->user_s = other->user_s;
    tally->kernel_s = other->kernel_s;
    return true;
}

static const char *key_of(const Tally *tally, const Row *row) {
    g_string_assign(tally->key, row->scope);
    g_string_append(g_string_append_c(tally->key, ' '), row->event);
    return g_string_append(g_string_append_c(tally->key, ' '), row->instance)->str;
}

bool tally_holds(const Tally *tally, const Row *row) {
    switch (row->kind) {
    case ROW_COUNT:
        return row->restated || !*row->scope ? g_hash_table_contains(tally->by_name, row->event)
                                             : g_hash_table_contains(tally->seen, key_of(tally, row));
    case ROW_ELAPSED: return !isnan(tally->elapsed_s);
    case ROW_USER: return !isnan(tally->user_s);
    case ROW_SYSTEM: return !isnan(tally->kernel_s);
    default: return printed_holds(tally->printed, *row->metric ? row->metric : row->figure.name ?: "");
    }
}

/* Within one run an event comes twice when it is in two groups, and those take turns on the counters. On a hybrid CPU
 * an event also runs for part of the time because the program is on the other cores. */
static bool may_be_in_two_groups(const Tally *tally, const Row *row) {
    if (tally->subject) return true;
    return !g_str_has_prefix(row->event, "cpu_") && (row->running < 1 || (row->status && tally->multiplexed));
}

bool tally_ends_before(const Tally *tally, const Row *row, bool after_break) {
    if (row->restated) return false;
    if (row->kind == ROW_NONE) /* metrics alone, of one run after another */
        return after_break && *row->metric && !*row->scope && isnan(row->time_s) && !tally->totals->len &&
               tally_holds(tally, row);
    if (row->kind != ROW_COUNT) return row->kind == ROW_ELAPSED && !isnan(tally->elapsed_s);
    if (tally->closed || row->time_s < tally->last_time_s) return true;
    if (!tally->first_row) return false;
    if (isnan(row->time_s) != isnan(tally->last_time_s)) return true;
    if (!isnan(row->time_s) || !g_str_equal(tally->first_row, key_of(tally, row))) return false;
    return after_break || !may_be_in_two_groups(tally, row);
}

bool tally_is_open(const Tally *tally) {
    return !tally->closed && (tally->subject || tally->distinct_rows || tally->familiar_rows);
}

static void vote(Locale *locale, Numeral numeral) {
    for (int mark = 0; mark < MARK_KINDS; mark++)
        locale->votes[mark] += !isnan(numeral.with[mark]) && isnan(numeral.with[!mark]);
}

static void note_interval(Tally *tally, double time_s) {
    if (isnan(time_s) || time_s == tally->last_time_s) return;
    if (tally->intervals++ == 0) tally->first_time_s = time_s;
    tally->last_time_s = time_s;
    g_hash_table_remove_all(tally->seen);
}

/* Clocks are kept in ms. With no unit, old versions print ms with six decimals and new ones print whole ns. */
static double scale_of(const Row *row) {
    if (!event_is_clock(row->event)) return 1;
    if (g_ascii_strcasecmp(row->unit, "ns") == 0) return 1e6;
    return !*row->unit && !isnan(numeral_whole(row->value)) ? 1e6 : 1;
}

static void add_value(Total *total, const Row *row, int64_t line) {
    if (!numeral_is_valid(row->value)) {
        total->status = row->status ?: COUNT_NOT_COUNTED;
        if (!row->status && !total->damaged)
            total->damaged = *row->printed
                                 ? g_strdup_printf("line %" PRId64 ": \"%.40s\" is not a number", line, row->printed)
                                 : g_strdup_printf("line %" PRId64 ": it has no value", line);
        return;
    }
    const bool ambiguous = numeral_is_ambiguous(row->value);
    if (ambiguous && !total->ambiguous)
        total->ambiguous = g_strdup_printf("line %" PRId64 ": \"%s\"", line, row->printed);
    const bool clock = event_is_clock(row->event);
    if (!total->unit && (clock || *row->unit)) total->unit = g_strdup(clock ? "msec" : row->unit);
    for (DecimalMark mark = 0; mark < MARK_KINDS; mark++)
        total->sum[mark] += numeral_value(row->value, mark) / scale_of(row);
    total->rows++;
}

static Total *total_for(Tally *tally, const char *event) {
    Total *total = g_hash_table_lookup(tally->by_name, event);
    if (total) return total;
    total = g_new0(Total, 1);
    total->name = g_strdup(event);
    total->spread = NAN;
    g_ptr_array_add(tally->totals, total);
    g_hash_table_insert(tally->by_name, total->name, total);
    return total;
}

static void add_count(Tally *tally, const Row *row, int64_t line) {
    note_interval(tally, row->time_s);
    const char *key = key_of(tally, row);
    const bool sound = row->status || numeral_is_valid(row->value);
    if (!tally->first_line) tally->first_line = line;
    if (sound && !tally->first_row) tally->first_row = g_strdup(key);
    tally->distinct_rows += sound && row->distinct;
    tally->familiar_rows += sound && row->familiar;
    tally->broken_down |= *row->scope || tally->intervals;
    tally->on_cpus |= row_is_of_cpus(row);
    Total *total = tally->last = total_for(tally, row->event);
    if (g_hash_table_contains(tally->seen, key)) {
        const double again = numeral_whole(row->value) / fmax(total->sum[MARK_POINT], total->sum[MARK_COMMA]);
        total->disagrees |= total->rows == 1 && !total->unit && fabs(log(again)) > log(REPEATS_DISAGREE);
        tally->last = NULL;
        return;
    }
    if (numeral_is_valid(row->value)) g_hash_table_add(tally->seen, g_strdup(key));
    add_value(total, row, line);
    if (row->figure.name) printed_add_beside(tally->printed, row);
}

/* The notes of a row may be on the next line. */
static void add_notes(Tally *tally, const Row *row) {
    if (!isnan(tally->elapsed_s) && isnan(tally->spread) && row->kind != ROW_COUNT) tally->spread = row->spread;
    if (row->kind == ROW_NONE && *row->metric) tally->last = NULL; /* its notes are the share's own */
    Total *last = tally->last;
    if (last && !isnan(row->spread)) last->spread = row->spread;
    if (!last || !(row->running > 0 && row->running < 1)) return;
    tally->multiplexed = true;
    if (tally->simpleperf) {
        double *least = last->unit ? &tally->clock_running : &tally->least_running;
        *least = fmin(*least, row->running);
    } else if (last->estimates < last->rows) {
        last->running += row->running;
        last->estimates++;
    }
}

/* Printed twice for the whole run, a metric is of another kind of core. */
static void add_metrics(Tally *tally, const Row *row) {
    const bool of_a_part = tally->broken_down || *row->scope || !isnan(row->time_s);
    if (*row->metric && (of_a_part || !printed_holds(tally->printed, row->metric)))
        printed_add_share(tally->printed, row->metric, row->metric_share);
    if (row->kind == ROW_NONE && row->figure.name && (of_a_part || !printed_holds(tally->printed, row->figure.name)))
        printed_add_figure(tally->printed, row->figure);
}

bool tally_add(Tally *tally, const Row *row, int64_t line, GError **error) {
    if ((row->restated || (row->tabular && row->kind > ROW_COUNT)) && tally_holds(tally, row)) return true;
    if (row->kind != ROW_NONE) vote(&tally->locale, row->value);
    tally->tabular |= row->tabular && !row->distinct;
    switch (row->kind) {
    case ROW_COUNT: add_count(tally, row, line); break;
    case ROW_ELAPSED: tally->elapsed_s = numeral_ungrouped(row->value), tally->last = NULL; break;
    case ROW_USER: tally->user_s = numeral_ungrouped(row->value); break;
    case ROW_SYSTEM: tally->kernel_s = numeral_ungrouped(row->value); break;
    case ROW_NONE: break;
    }
    tally->closed |= row->kind == ROW_ELAPSED && (tally->totals->len || tally->subject) && !row->restated;
    add_notes(tally, row);
    add_metrics(tally, row);
    if (tally->totals->len > TALLY_MAX_EVENTS) return fail(error, "a run may have %d events", TALLY_MAX_EVENTS);
    return g_hash_table_size(tally->seen) <= MAX_ROWS_AT_ONCE ||
           fail(error, "a run may have %d rows in an interval", MAX_ROWS_AT_ONCE);
}

Locale tally_locale(const Tally *tally) {
    return tally->locale;
}

Credit tally_credit(const Tally *tally) {
    const bool shares = printed_has_shares(tally->printed);
    if (tally->tabular) {
        const bool timed = !isnan(tally->elapsed_s), rated = printed_holds(tally->printed, "ipc");
        return tally->familiar_rows || shares || (timed && (tally->totals->len || rated || !isnan(tally->user_s)))
                   ? CREDIT_TABLE
                   : CREDIT_NONE;
    }
    if (!isnan(tally->elapsed_s) || shares || tally->distinct_rows) return CREDIT_SURE;
    if (tally->totals->len == 0)
        return tally->subject && printed_holds(tally->printed, "ipc") ? CREDIT_SURE : CREDIT_NONE;
    return tally->subject ? CREDIT_SURE : CREDIT_LONE_ROW;
}

bool tally_sums_up(const Tally *tally, const Tally *earlier) {
    if (!earlier->intervals || tally->intervals || !tally->totals->len) return false;
    const Total *summary = tally->totals->pdata[0], *sum = g_hash_table_lookup(earlier->by_name, summary->name);
    return sum && fabs(log(summary->sum[MARK_POINT] / sum->sum[MARK_POINT])) < 0.01;
}

/* MARK_KINDS when the numbers do not tell. */
static DecimalMark mark_of(Locale locale) {
    const int64_t lead = locale.votes[MARK_POINT] - locale.votes[MARK_COMMA];
    return lead > 0 ? MARK_POINT : lead < 0 ? MARK_COMMA : MARK_KINDS;
}

static bool settle(const Total *total, DecimalMark mark, double *value, GError **error) {
    const double grouped = fmax(total->sum[MARK_POINT], total->sum[MARK_COMMA]);
    *value = total->rows == 0 ? NAN : mark == MARK_KINDS ? grouped : total->sum[mark];
    if (!total->ambiguous || (total->unit ? mark != MARK_KINDS : *value == grouped)) return true;
    return fail(error, "%s for %s is ambiguous: %s. Write it without grouping, or paste perf's whole output",
                total->ambiguous, total->name,
                !total->unit ? "a count is whole, but the other numbers use that separator as the decimal mark"
                             : "no other number shows whether its separator groups digits or marks decimals");
}

static bool export_total(const Total *total, DecimalMark mark, Run *run, GError **error) {
    Count *count = schema_append(run->counts, &count_schema);
    count->name = g_utf8_make_valid(total->name, -1);
    count->source = total->estimates ? SOURCE_SCALED : SOURCE_IMPORTED;
    if (!settle(total, mark, &count->value, error)) return false;
    count->unit = g_strdup(total->unit);
    count->variation = total->rows == 1 ? total->spread : NAN;
    if (total->rows == 0) {
        count->status = total->status;
        count->reason = g_strdup(total->damaged ?: count_status_names[total->status]);
    } else {
        count->coverage = fmin(1, (total->running + total->rows - total->estimates) / total->rows);
    }
    if (total->damaged) texts_add(run->warnings, "A row of %s is left out (%s).", total->name, total->damaged);
    if (total->disagrees)
        texts_add(run->warnings, "%s is printed more than once, with values far apart; the first is used.",
                  total->name);
    return true;
}

/* An excerpt of an interval file starts one interval before its first row, and a whole one at zero. */
static double intervals_s(const Tally *tally) {
    if (tally->intervals < 2) return NAN;
    const double span = tally->last_time_s - tally->first_time_s, step = span / (tally->intervals - 1);
    return tally->first_time_s < 1.5 * step ? tally->last_time_s : span + step;
}

/* CSV and JSON have no footer, but may count the same times as events. */
static double seconds_of(const Tally *tally, double printed_s, const char *event) {
    const Total *total = g_hash_table_lookup(tally->by_name, event);
    const bool counted = total && total->rows == 1;
    return isnan(printed_s) && counted ? fmax(total->sum[MARK_POINT], total->sum[MARK_COMMA]) / 1e9 : printed_s;
}

static bool is_target(const char *subject) {
    return subject && g_regex_match_simple("^(system wide|CPU\\(s\\) |(process|thread|BPF program.*) id |all CPUs|CPU "
                                           "[0-9]|(process|thread) [0-9]|cgroup )",
                                           subject, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_cpus(const char *subject) {
    return g_regex_match_simple("^(system wide|CPU\\(s\\) |all CPUs|CPU [0-9])", subject,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Among perf's default events cpu-clock takes the place of task-clock just when whole CPUs are counted. */
static bool on_cpus(const Tally *tally) {
    const Total *first = tally->totals->len ? tally->totals->pdata[0] : NULL;
    return tally->on_cpus || (first && !tally->subject && !tally->tabular && g_str_equal(first->name, "cpu-clock") &&
                              g_hash_table_contains(tally->by_name, "context-switches") &&
                              !g_hash_table_contains(tally->by_name, "task-clock"));
}

Run *tally_to_run(const Tally *tally, Locale file, GError **error) {
    if (tally->totals->len && !tally->first_row && isnan(tally->elapsed_s)) {
        fail(error, "%s", ((Total *)tally->totals->pdata[0])->damaged);
        return NULL;
    }
    g_autoptr(Run) run = run_create("explain");
    const DecimalMark own = mark_of(tally->locale), mark = own == MARK_KINDS ? mark_of(file) : own;
    run->elapsed_s =
        seconds_of(tally, isnan(tally->elapsed_s) ? intervals_s(tally) : tally->elapsed_s, "duration_time");
    run->counting = schema_create(&counting_schema);
    run->counting->elapsed_variation = tally->spread;
    if (*tally->label) run->counting->label = g_strdup(tally->label);
    if (is_target(tally->subject))
        run->counting->target = g_strdup(tally->subject);
    else if (on_cpus(tally))
        run->counting->target = g_strdup("system wide");
    else if (tally->subject && *tally->subject)
        texts_add(run->command, "%s", tally->subject);
    run->counting->whole_cpus = is_target(tally->subject) ? is_cpus(tally->subject) : on_cpus(tally);
    run->user_s = seconds_of(tally, tally->user_s, "user_time");
    run->kernel_s = seconds_of(tally, tally->kernel_s, "system_time");
    FOR_EACH (const Total, total, tally->totals)
        if (!export_total(total, mark, run, error)) return NULL;
    if (tally->warning) texts_add(run->warnings, "%s", tally->warning);
    printed_export(tally->printed, MAX(tally->intervals, 1), tally->simpleperf, run);
    if (tally->least_running < 0.9 * tally->clock_running)
        texts_add(run->warnings,
                  "simpleperf counted some events for only %.0f%% of the time, and does not scale them up, so they and "
                  "their ratios are too low. Count fewer events at once.",
                  100 * tally->least_running / tally->clock_running);
    return g_steal_pointer(&run);
}
