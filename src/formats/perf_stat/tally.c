#include "formats/perf_stat/tally.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ROWS_AT_ONCE = 1 << 20 };
#define SHARE_SLACK 0.02     /* rounding and multiplexing push a true share this far out of range */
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

typedef struct {
    char *name;
    double sum;
    int64_t rows;
    double impossible; /* a value outside 0 to 1, or NAN */
} Share;

struct Tally {
    char *subject;
    GPtrArray *totals, *shares;
    GHashTable *by_name; /* of totals */
    GHashTable *seen;    /* the rows of the present interval */
    GString *key;
    char *first_row;
    Total *last;
    Locale locale;
    double elapsed_s, user_s, kernel_s, spread;
    double first_time_s, last_time_s;
    int64_t intervals, distinct_rows, familiar_rows;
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

static void share_destroy(void *item) {
    g_free(((Share *)item)->name);
    g_free(item);
}

Tally *tally_create(const char *subject) {
    Tally *tally = g_new0(Tally, 1);
    tally->subject = g_strdup(subject);
    tally->totals = g_ptr_array_new_with_free_func(total_destroy);
    tally->shares = g_ptr_array_new_with_free_func(share_destroy);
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
    g_ptr_array_unref(tally->shares);
    g_hash_table_unref(tally->by_name);
    g_hash_table_unref(tally->seen);
    g_string_free(tally->key, true);
    g_free(tally);
}

static const char *key_of(const Tally *tally, const Row *row) {
    g_string_assign(tally->key, row->scope);
    g_string_append(g_string_append_c(tally->key, ' '), row->event);
    return g_string_append(g_string_append_c(tally->key, ' '), row->instance)->str;
}

bool tally_ends_before(const Tally *tally, const Row *row, bool after_break) {
    if (row->kind != ROW_COUNT) return row->kind == ROW_ELAPSED && !isnan(tally->elapsed_s);
    if (!isnan(tally->elapsed_s) || row->time_s < tally->last_time_s) return true;
    if (!tally->first_row) return false;
    if (isnan(row->time_s) != isnan(tally->last_time_s)) return true;
    if (!isnan(row->time_s) || !g_str_equal(tally->first_row, key_of(tally, row))) return false;
    /* Within one run an event comes twice when it is in two groups, and those take turns on the counters. */
    return after_break || (!tally->subject && !(row->running < 1) && !row->status);
}

bool tally_is_open(const Tally *tally) {
    return isnan(tally->elapsed_s) && (tally->subject || tally->distinct_rows || tally->familiar_rows);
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
    if (!row_is_clock(row)) return 1;
    if (g_ascii_strcasecmp(row->unit, "ns") == 0) return 1e6;
    return !*row->unit && !isnan(numeral_whole(row->value)) ? 1e6 : 1;
}

static void add_value(Total *total, const Row *row, int64_t line) {
    if (!numeral_is_valid(row->value)) {
        total->status = row->status ?: COUNT_NOT_COUNTED;
        if (!row->status && !total->damaged)
            total->damaged = g_strdup_printf("line %" PRId64 ": \"%.40s\" is not a number", line, row->printed);
        return;
    }
    const bool ambiguous = numeral_is_ambiguous(row->value);
    if (ambiguous && !total->ambiguous)
        total->ambiguous = g_strdup_printf("line %" PRId64 ": \"%s\"", line, row->printed);
    const bool clock = row_is_clock(row);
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
}

static Share *find_share(const Tally *tally, const char *name) {
    FOR_EACH (Share, share, tally->shares)
        if (g_str_equal(share->name, name)) return share;
    return NULL;
}

void tally_add_share(Tally *tally, const char *name, double value) {
    Share *share = find_share(tally, name);
    if (!share && tally->shares->len >= TALLY_MAX_EVENTS / 16) return;
    if (!share) {
        g_ptr_array_add(tally->shares, share = g_new0(Share, 1));
        *share = (Share){.name = g_strdup(name), .impossible = NAN};
    }
    if (value < -SHARE_SLACK || value > 1 + SHARE_SLACK) share->impossible = value;
    share->sum += CLAMP(value, 0, 1);
    share->rows++;
}

bool tally_add(Tally *tally, const Row *row, int64_t line, GError **error) {
    if (row->kind != ROW_NONE) vote(&tally->locale, row->value);
    switch (row->kind) {
    case ROW_COUNT: add_count(tally, row, line); break;
    case ROW_ELAPSED: tally->elapsed_s = numeral_ungrouped(row->value), tally->last = NULL; break;
    case ROW_USER: tally->user_s = numeral_ungrouped(row->value); break;
    case ROW_SYSTEM: tally->kernel_s = numeral_ungrouped(row->value); break;
    case ROW_NONE: break;
    }
    if (!isnan(tally->elapsed_s) && isnan(tally->spread)) tally->spread = row->spread;
    if (row->kind == ROW_NONE && *row->metric) tally->last = NULL; /* its notes are the share's own */
    if (tally->last && !isnan(row->spread)) tally->last->spread = row->spread;
    if (tally->last && row->running > 0 && row->running < 1 && tally->last->estimates < tally->last->rows) {
        tally->last->running += row->running;
        tally->last->estimates++;
    }
    /* Printed twice for the whole run, a share is of another kind of core. */
    if (*row->metric && (tally->broken_down || !find_share(tally, row->metric)))
        tally_add_share(tally, row->metric, row->metric_share);
    if (tally->totals->len > TALLY_MAX_EVENTS) return fail(error, "a run may have %d events", TALLY_MAX_EVENTS);
    return g_hash_table_size(tally->seen) <= MAX_ROWS_AT_ONCE ||
           fail(error, "a run may have %d rows in an interval", MAX_ROWS_AT_ONCE);
}

Locale tally_locale(const Tally *tally) {
    return tally->locale;
}

int tally_credit(const Tally *tally) {
    if (!isnan(tally->elapsed_s) || tally->shares->len || tally->distinct_rows) return 2;
    if (tally->totals->len == 0) return 0;
    return tally->subject ? 2 : 1;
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

static void export_shares(const Tally *tally, Run *run) {
    FOR_EACH (const Share, share, tally->shares) {
        if (isnan(share->impossible)) continue;
        texts_add(run->warnings,
                  "The top-down shares are left out: %s is %.0f%%, which no share can be. perf's formula does not fit "
                  "this CPU or its SMT setting.",
                  share->name, 100 * share->impossible);
        return;
    }
    FOR_EACH (const Share, share, tally->shares)
        metric_add(run->metrics, share->name, share->sum / share->rows, SOURCE_IMPORTED)->unit = g_strdup("share");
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
    return subject && g_regex_match_simple("^(system wide|CPU\\(s\\) |(process|thread|BPF program.*) id )", subject,
                                           G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_cpus(const char *subject) {
    return g_regex_match_simple("^(system wide|CPU\\(s\\) )", subject, G_REGEX_CASELESS | G_REGEX_RAW, 0);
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
    if (is_target(tally->subject))
        run->counting->target = g_strdup(tally->subject);
    else if (tally->on_cpus)
        run->counting->target = g_strdup("system wide");
    else if (tally->subject && *tally->subject)
        texts_add(run->command, "%s", tally->subject);
    run->counting->whole_cpus = is_target(tally->subject) ? is_cpus(tally->subject) : tally->on_cpus;
    run->user_s = seconds_of(tally, tally->user_s, "user_time");
    run->kernel_s = seconds_of(tally, tally->kernel_s, "system_time");
    FOR_EACH (const Total, total, tally->totals)
        if (!export_total(total, mark, run, error)) return NULL;
    export_shares(tally, run);
    return g_steal_pointer(&run);
}
