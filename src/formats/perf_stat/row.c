/* A row is:  [quoting] [time] [scope [CPUs]] value [unit] event [notes] [# comment]
 * CSV has the same fields in the same order, followed by the time running and its share. */
#include "formats/perf_stat/row.h"

#include "metrics/metrics.h"

#include <string.h>

#define QUOTING ">#*+-/:;!"

enum { MOST_FIELDS_BEFORE_EVENT = 5 };
enum { PERF_GAP = 4 }; /* perf leaves at least this much room for a unit, and prose does not */

bool text_is_one_of(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (g_ascii_tolower(*text) == **choices && g_ascii_strcasecmp(text, *choices) == 0) return true;
    return false;
}

static const char *text_at(const Words *words, int index) {
    return index >= 0 && index < words->count ? words->words[index].text : "";
}

static bool is_number_at(const Words *words, int index) {
    return index >= 0 && index < words->count && numeral_is_valid(words->words[index].numeral);
}

static bool is_integer(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

bool event_is_familiar(const char *event) {
    const char *slash = strchr(event, '/');
    const char *start = slash ? slash + 1 : event;
    char name[32];
    g_strlcpy(name, start, MIN(sizeof name, strcspn(start, ":/") + 1));
    if (ONE_OF(name, "cycles", "instructions", "task-clock", "cpu-clock", "branches", "cpu-cycles", "ref-cycles",
               "bus-cycles", "task-clock-msecs", "cpu-clock-msecs", "context-switches", "cs", "cpu-migrations",
               "migrations", "page-faults", "faults", "minor-faults", "major-faults", "slots", "duration_time",
               "user_time", "system_time"))
        return true;
    char *dash = strchr(name, '-');
    if (dash) *dash = '\0';
    return dash && ONE_OF(name, "branch", "cache", "l1", "llc", "dtlb", "itlb", "node", "stalled", "topdown");
}

bool event_is_technical(const char *event) {
    const char *name = event, *mark = strpbrk(name, "_.:/-");
    const bool raw = *name == 'r' && strlen(name) > 2 && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")];
    return raw ||
           (mark && mark[1] && !strcasestr(name, "/sec") && !g_str_has_suffix(name, "/s") && !ONE_OF(name, "n/a"));
}

static bool is_unit(const char *text) {
    return ONE_OF(text, "msec", "ms", "ns", "us", "joules", "mj", "watts", "mib", "mb", "bytes");
}

static bool could_be_event(const char *name) {
    return g_ascii_isalpha(*name) && strlen(name) < 256;
}

bool event_is_clock(const char *event) {
    return strcasestr(event, "task-clock") || strcasestr(event, "cpu-clock");
}

static bool is_cpu_group(const char *text) {
    return *text && strchr("SNsn", *text) && g_ascii_isdigit(text[1]) && !strchr(text, ':');
}

bool text_is_cpus(const char *text) {
    const size_t letters = g_str_has_prefix(text, "CPU") ? 3 : *text && strchr("SNC", *text);
    return letters && g_ascii_isdigit(text[letters]) && !text[letters + strspn(text + letters, "0123456789-DCTLSI")];
}

bool text_is_timestamp(const char *text) {
    const size_t whole = strspn(text, "0123456789");
    return whole && (text[whole] == '.' || text[whole] == ',') && strlen(text + whole) == 10 &&
           is_integer(text + whole + 1);
}

bool row_is_of_cpus(const Row *row) {
    return is_cpu_group(row->scope) || (*row->scope && !strchr(row->scope, '-'));
}

static bool is_scope(const char *text) {
    const char *dash = strrchr(text, '-');
    return is_cpu_group(text) || (g_ascii_strncasecmp(text, "CPU", 3) == 0 && is_integer(text + 3)) ||
           (dash && dash > text && !g_ascii_isdigit(*text) && is_integer(dash + 1));
}

static double rounding_error(const char *number, double value) {
    const char *mark = strrchr(number, '.') ?: strrchr(number, ',');
    return 0.5 * exp10(mark ? -(double)strspn(mark + 1, "0123456789") : 0) / value;
}

/* "K/sec", or from perf 6.18 "faults/sec". */
static double rate_scale(const char *unit) {
    const char *slash = strchr(unit, '/');
    if (!slash || !ONE_OF(slash, "/sec")) return NAN;
    const char prefix = slash == unit + 1 ? g_ascii_tolower(*unit) : '\0';
    return prefix == 'k' ? 1e3 : prefix == 'm' ? 1e6 : prefix == 'g' ? 1e9 : 1;
}

bool figure_is_share(const char *name) {
    return g_str_has_suffix(name, "_rate") || g_str_has_suffix(name, "_share");
}

Figure figure_read(const Words *words, int value, int name) {
    const double number = numeral_ungrouped(words->words[value].numeral);
    const bool signed_apart = g_str_equal(text_at(words, name), "%");
    name += signed_apart;
    if (name >= words->count || !(number > 0)) return (Figure){0};
    int taken;
    const double scale = rate_scale(text_at(words, name));
    const char *meaning =
        !isnan(scale) ? FIGURE_RATE : phrase_at(PHRASE_FIGURE, &words->words[name], words->count - name, &taken);
    if (!meaning) return (Figure){0};
    const bool percent = signed_apart || strchr(text_at(words, value), '%') || figure_is_share(meaning);
    return (Figure){meaning,
                    number * (!isnan(scale) ? scale
                              : percent     ? 0.01
                                            : 1),
                    rounding_error(text_at(words, value), number)};
}

/* "51.3 % tma_backend_bound", "27.2% frontend bound", "12.3 percent of slots retiring", or "0.96 Backend_Bound". */
static void read_metric(const Words *words, int at, Row *row) {
    int name = at + 1;
    while (ONE_OF(text_at(words, name), "%", "percent", "of", "slots")) name++;
    if (name >= words->count || !topdown_name(&words->words[name], words->count - name, row->metric)) return;
    const bool percent = name > at + 1 || g_str_has_suffix(text_at(words, at), "%");
    row->metric_share = numeral_ungrouped(words->words[at].numeral) / (percent ? 100 : 1);
    if (!percent && row->metric_share > 1) *row->metric = '\0';
}

/* The share in a word such as "(83.32%)", "[79.91%]" or "0.03%"; NAN for any other. */
static double percentage(const char *text) {
    text += strspn(text, "([+-");
    const char *sign = strchr(text, '%');
    char digits[16];
    if (!sign) return NAN;
    g_strlcpy(digits, text, MIN(sizeof digits, (size_t)(sign - text) + 1));
    return numeral_ungrouped(numeral_read(digits)) / 100;
}

/* Reads "(83.32%)", "(scaled from 66.5%)" or a part of "( +- 0.03% )", and says whether the word was one. */
static bool read_note(const Words *words, int at, Row *row) {
    const char *text = text_at(words, at), *before = text_at(words, at - 1);
    if (ONE_OF(text, "(", ")", "+-", "(+-", "(scaled", "scaled") || ONE_OF(before, "(scaled", "scaled")) return true;
    if (!isnan(row->running) && ONE_OF(text, "of", "the", "time", "time)")) return true;
    const double share = percentage(text);
    if (isnan(share)) return false;
    if (strstr(text, "+-") || strstr(before, "+-"))
        row->spread = share;
    else if (strchr("([", *text) || g_str_equal(before, "from"))
        row->running = share;
    return true;
}

/* Where the event of a row whose value is at `at` would be, or 0. Sets the value, the unit and the event. */
static int read_head(const Words *words, int at, Row *row) {
    *row = ROW_EMPTY;
    row->printed = text_at(words, at);
    row->value = words->words[at].numeral;
    if (ONE_OF(row->printed, "<not")) {
        row->status = ONE_OF(text_at(words, ++at), "supported>") ? COUNT_NOT_SUPPORTED : COUNT_NOT_COUNTED;
    } else if (strchr(row->printed, '%') || (at > 0 && !g_ascii_isdigit(*row->printed))) {
        return 0;
    }
    const char *first = text_at(words, ++at), *second = text_at(words, at + 1);
    if (is_unit(first) && could_be_event(second)) row->unit = text_at(words, at++);
    row->event = text_at(words, at);
    if (!could_be_event(row->event)) return 0;
    row->familiar = event_is_familiar(row->event);
    /* Under its counts cpuwhy prints its metrics in the same way. */
    return !row->familiar && !strpbrk(row->event, ".-") && metric_definition(row->event) ? 0 : at;
}

/* "4.19 +- 0.01 seconds time elapsed", "1.7 seconds user". Returns the last word of it, or 0. */
static int read_time(const Words *words, int at, Row *row) {
    const bool averaged = g_str_equal(text_at(words, at + 1), "+-");
    const int unit = at + (averaged ? 3 : 1);
    if (!is_number_at(words, at) || !ONE_OF(text_at(words, unit), "seconds")) return 0;
    const char *what = text_at(words, unit + 1);
    *row = ROW_EMPTY;
    row->kind = ONE_OF(what, "time") ? ROW_ELAPSED : ONE_OF(what, "user") ? ROW_USER : ROW_SYSTEM;
    row->printed = text_at(words, at);
    row->value = words->words[at].numeral;
    if (averaged) row->spread = numeral_ungrouped(words->words[at + 2].numeral) / numeral_ungrouped(row->value);
    return ONE_OF(what, "time", "user", "sys") ? unit + 1 : 0;
}

static bool starts_joined_row(const Words *words, int at) {
    Row row;
    if (read_time(words, at, &row)) return true;
    const int event = read_head(words, at, &row);
    if (!event || !(row.status || !isnan(*row.unit ? numeral_ungrouped(row.value) : numeral_whole(row.value))))
        return false;
    const char next = *text_at(words, event + 1);
    return row.familiar ? !g_ascii_isalpha(next) : next == '#' && event_is_technical(row.event);
}

/* Reads notes and metrics from `at` up to the next row, and returns where that starts. */
static int read_comment(const Words *words, int at, Row *row) {
    for (; at < words->count; at++) {
        if (!row->machine_form && !g_str_equal(text_at(words, at - 1), "#") && starts_joined_row(words, at)) break;
        read_note(words, at, row);
        if (!is_number_at(words, at)) continue;
        if (!*row->metric) read_metric(words, at, row);
        const bool in_comment = g_str_equal(text_at(words, at - 1), "#") || (row->machine_form && row->kind);
        if (in_comment && !row->figure.name) row->figure = figure_read(words, at, at + 1);
    }
    return at;
}

static bool is_running_time(const Words *words, int at) {
    if (!is_number_at(words, at) || strchr(text_at(words, at), '%') || !is_number_at(words, at + 1)) return false;
    const bool separated = words->words[at].gap > 1 || strchr(text_at(words, at + 1), '.');
    return separated && numeral_ungrouped(words->words[at + 1].numeral) <= 100;
}

/* Reads what stands between the event and the comment, and says whether perf could have written all of it. */
static bool read_tail(const Words *words, int *at, Row *row) {
    for (; *at < words->count; ++*at) {
        const char *text = text_at(words, *at);
        if (*text == '#') return row->distinct = true;
        if (is_running_time(words, *at)) {
            row->running = numeral_ungrouped(words->words[++*at].numeral) / 100;
            row->machine_form = true;
            row->distinct = row->familiar || event_is_technical(row->event);
            return true;
        }
        if (words->comma_separated && is_number_at(words, *at) && figure_read(words, *at, *at + 1).name)
            return row->machine_form = row->distinct = true; /* simpleperf has no time running */
        if (starts_joined_row(words, *at) || *at == row_loose_end(words, false)) return true;
        if (read_note(words, *at, row) || is_number_at(words, *at)) continue;
        if (ONE_OF(text, "(msec)", "(ms)"))
            row->unit = "msec";
        else if (!*row->instance &&
                 (*text == '[' || *text == '/' || (words->words[*at].gap > 1 && g_ascii_isalnum(*text))))
            row->instance = text;
        else
            return strchr("<(", *text) || (guchar)*text >= 0x80; /* somebody's remark or arrow */
    }
    return true;
}

/* perf stat -x, in a locale with a decimal comma splits its own numbers in two. */
static void rejoin_decimal(const Word *whole, Row *row) {
    g_autofree char *joined = g_strconcat(whole->text, ".", row->printed, NULL);
    row->value = numeral_read(joined);
}

/* Reads the time and the scope that stand before the value, and says whether the rest is mere quoting. */
static bool read_prefix(const Words *words, int first, int value, Row *row) {
    int at = value - 1;
    if (words->comma_separated && at >= first && is_integer(text_at(words, at)) &&
        !is_cpu_group(text_at(words, at - 1)) && (*row->unit || event_is_clock(row->event)))
        rejoin_decimal(&words->words[at--], row);
    if (at > first && is_integer(text_at(words, at)) && is_cpu_group(text_at(words, at - 1))) at--;
    if (at >= first && is_scope(text_at(words, at))) row->scope = text_at(words, at--);
    /* A thread's name may hold spaces. */
    while (*row->scope && !row_is_of_cpus(row) && at >= first && g_ascii_isalpha(*text_at(words, at)) &&
           !g_str_equal(text_at(words, at), "s") && !g_str_has_suffix(text_at(words, at), ":"))
        at--;
    if (at > first && g_str_equal(text_at(words, at), "s") && is_number_at(words, at - 1))
        at--; /* cpuwhy's "1.000 s" */
    if (at >= first && is_number_at(words, at) && strpbrk(text_at(words, at), ".,"))
        row->time_s = numeral_ungrouped(words->words[at--].numeral);
    row->label_from = first;
    row->label_to = at + 1;
    for (; at >= first; at--)
        if (text_at(words, at)[strspn(text_at(words, at), QUOTING)]) return false;
    return true;
}

static bool has_plausible_value(const Words *words, int value, const Row *row) {
    if (row->status) return true;
    /* A damaged value is worth a warning, where the rest of the row is surely perf's. */
    if (!numeral_is_valid(row->value))
        return row->distinct && (row->machine_form || (row->familiar && row->printed[strspn(row->printed, QUOTING)]));
    if (text_is_timestamp(row->printed)) return false;
    /* From perf 6.18: "# 3.0 instructions  insn_per_cycle". */
    if (g_str_equal(text_at(words, value - 1), "#") && figure_read(words, value, value + 1).name) return false;
    if (*row->unit || !isnan(numeral_whole(row->value))) return true;
    if (g_str_equal(text_at(words, value - 1), "#")) return false;
    return row->familiar ? row->distinct || event_is_clock(row->event) : row->machine_form;
}

/* Returns where the row ends, or 0 when no count has its value at `value`. */
static int read_count(const Words *words, int first, int value, Row *row) {
    const int event = read_head(words, value, row);
    if (!event || (is_unit(row->printed) && value == first)) return 0;
    const bool named = row->familiar || event_is_technical(row->event);
    const bool aligned = words->words[event].gap >= PERF_GAP;
    row->distinct = row->status || (named && (aligned || *row->unit));
    int at = event + 1;
    const bool tidy = read_tail(words, &at, row);
    const bool quoted = read_prefix(words, first, value, row);
    const bool in_fields = *row->unit && words->words[event].gap > 1 && is_number_at(words, event + 1);
    if (!tidy && !(row->familiar && (aligned || in_fields))) return 0;
    if (!quoted && !(named && row->distinct)) return 0;
    if (!(named || aligned || row->status) || !has_plausible_value(words, value, row)) return 0;
    row->kind = ROW_COUNT;
    return read_comment(words, at, row);
}

static bool is_event(const char *text) {
    return event_is_familiar(text) || (could_be_event(text) && event_is_technical(text) && !is_scope(text));
}

/* A line of CSV whose value is empty, or is some mark for nothing. */
static bool read_empty_count(const Words *words, Row *row) {
    int event = 0;
    while (event < MIN(words->count, MOST_FIELDS_BEFORE_EVENT) && !is_event(text_at(words, event))) event++;
    const bool running = is_running_time(words, event + 1) && is_integer(text_at(words, event + 1)) &&
                         strpbrk(text_at(words, event + 2), ".,");
    if (!running || !is_event(text_at(words, event)) || words->words[event].gap < 2 || words->words[event + 1].gap != 2)
        return false;
    *row = ROW_EMPTY;
    row->kind = ROW_COUNT;
    row->event = text_at(words, event);
    row->printed = "";
    row->familiar = event_is_familiar(row->event);
    row->distinct = row->machine_form = true;
    if (text_is_timestamp(text_at(words, 0))) row->time_s = numeral_ungrouped(words->words[0].numeral);
    return true;
}

int row_from_words(const Words *words, int first, Row *row) {
    for (int at = first; at < words->count; at++) {
        int end = read_time(words, at, row);
        if (end) row->label_from = first, row->label_to = at;
        if (end) return read_comment(words, end + 1, row);
        end = read_count(words, first, at, row);
        if (end) return end;
    }
    if (first == 0 && read_empty_count(words, row)) return words->count;
    *row = ROW_EMPTY;
    row->machine_form = true; /* no row follows */
    return read_comment(words, first, row);
}

int row_loose_end(const Words *words, bool with_event) {
    int at = words->count - 1;
    if (with_event && event_is_familiar(text_at(words, at))) at--;
    if (is_unit(text_at(words, at)) || ONE_OF(text_at(words, at), "seconds", "supported>", "counted>")) at--;
    if (g_str_equal(text_at(words, at - 1), "+-")) at -= 2;
    const bool value = is_number_at(words, at) || ONE_OF(text_at(words, at), "<not");
    return value && !g_str_equal(text_at(words, at - 1), "#") ? at : words->count;
}
