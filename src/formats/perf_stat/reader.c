/* Cuts the text into lines, and finds what kind each is. */
#include "formats/perf_stat/reader.h"

#include "formats/perf_stat/cells.h"
#include "formats/perf_stat/other_tools.h"
#include "formats/perf_stat/runs.h"
#include "formats/perf_stat/separator.h"
#include "formats/perf_stat/table.h"

#include <inttypes.h>
#include <string.h>

#define TITLE "performance counter stats for"
#define SIMPLEPERF_TITLE "performance counter statistics"

enum { LONGEST_LINE = 16384, MAX_COLUMNS = 32, MOST_WORDS_BEFORE_EVENT = 6 };
#define MAX_IDLE_LINES 5000000 /* of other text in a row: an endless input must not take minutes to refuse */

struct PerfStatReader {
    GString *line;
    GString *wrapped; /* the end of the last line, when it may be the first half of a row */
    Words words;
    int64_t bytes, line_number, idle_lines;
    int64_t cut_line; /* one that held rows and was too long to read to its end, or 0 */
    bool after_return;
    bool simpleperf; /* its title has been seen */
    Separator separator;
    GString *label;
    Runs *runs;
    TableReader *tables;
    Row columns[MAX_COLUMNS]; /* of the table of metrics that is being read */
    int column_count;
};

PerfStatReader *perf_stat_reader_create(void) {
    PerfStatReader *reader = g_new0(PerfStatReader, 1);
    reader->line = g_string_new(NULL);
    reader->wrapped = g_string_new(NULL);
    reader->label = g_string_new(NULL);
    reader->line_number = 1;
    reader->runs = runs_create();
    reader->tables = table_reader_create();
    return reader;
}

void perf_stat_reader_destroy(PerfStatReader *reader) {
    g_string_free(reader->line, true);
    g_string_free(reader->wrapped, true);
    g_string_free(reader->label, true);
    runs_destroy(reader->runs);
    table_reader_destroy(reader->tables);
    g_free(reader);
}

static bool start_run(PerfStatReader *reader, const char *subject, const char *label, GError **error) {
    reader->column_count = 0;
    reader->simpleperf = false;
    table_reader_interrupt(reader->tables);
    return runs_start(reader->runs, subject, label, error);
}

/* Starts a run at "Performance counter stats for './app' (5 runs):", and leaves `rest` at what follows it. */
static bool read_title(PerfStatReader *reader, char **rest, const char *label, GError **error) {
    char *subject = *rest + strlen(TITLE);
    char *open = strchr(subject, '\''), *close = open ? strstr(open + 1, "':") ?: strstr(open + 1, "' (") : NULL;
    *rest = close ? strchrnul(close, ':') : strchr(subject, '\0');
    if (close) *close = '\0';
    if (close && strcasestr(subject, " id '") == open - 4)
        memmove(open, open + 1, strlen(open));
    else
        subject = close ? open + 1 : *rest;
    return start_run(reader, g_strstrip(subject), label, error);
}

static bool take_row(PerfStatReader *reader, const Row *row, const char *label, GError **error) {
    if (row->kind != ROW_NONE || *row->metric) reader->idle_lines = 0;
    if (row->kind != ROW_NONE) table_reader_interrupt(reader->tables);
    return runs_take(reader->runs, row, label, reader->line_number, error);
}

static int name_column(const Word *words, int count, Row *column) {
    *column = ROW_EMPTY;
    int taken = topdown_name(words, count, column->metric);
    if (!taken) column->figure.name = phrase_at(PHRASE_FIGURE, words, count, &taken);
    return taken;
}

/* The heading of a table of metrics, as --topdown and --metric-only print. Only perf's own has other columns too. */
static bool read_columns(PerfStatReader *reader) {
    const Words *words = &reader->words;
    if (strchr(reader->line->str, '|')) return false;
    Row columns[MAX_COLUMNS];
    int count = 0, shares = 0, figures = 0;
    for (int at = 0; at < words->count && count < MAX_COLUMNS; at++) {
        if (numeral_is_valid(words->words[at].numeral)) return false;
        const int taken = name_column(&words->words[at], words->count - at, &columns[count]);
        const bool other = count && words->words[at].gap > 1 && g_ascii_isalpha(*words->words[at].text);
        shares += *columns[count].metric != '\0';
        figures += taken > 0;
        count += taken || other;
        at += MAX(taken - 1, 0);
    }
    if (shares < 2 && (figures < 2 || !tally_is_open(runs_current(reader->runs)))) return false;
    memcpy(reader->columns, columns, count * sizeof *columns);
    reader->column_count = count;
    return true;
}

/* The sum of the shares in a row of that table, or NAN for another line. */
static double sum_of_shares(const PerfStatReader *reader) {
    const int first = reader->words.count - reader->column_count;
    if (reader->column_count == 0 || first < 0) return NAN;
    double sum = 0;
    for (int i = 0; i < reader->column_count; i++) {
        const double value = fabs(numeral_ungrouped(reader->words.words[first + i].numeral));
        sum += *reader->columns[i].metric ? value : 0 * value;
    }
    return sum;
}

static bool take_figures(PerfStatReader *reader, double sum, GError **error) {
    const Word *figures = &reader->words.words[reader->words.count - reader->column_count];
    for (int i = 0; i < reader->column_count; i++) {
        Row row = reader->columns[i];
        const double value = numeral_ungrouped(figures[i].numeral);
        if (*row.metric ? sum == 0 : !row.figure.name) continue;
        row.scope = "row";
        row.metric_share = value / (sum > 5 ? 100 : 1); /* perf prints percentages or fractions, by version */
        row.figure.value = value / (row.figure.name && figure_is_share(row.figure.name) ? 100 : 1);
        if (!take_row(reader, &row, "", error)) return false;
    }
    return true;
}

static bool holds_row(PerfStatReader *reader, char *line, Row *row, int *next) {
    pasted_split(line, &reader->words);
    *next = row_from_words(&reader->words, 0, row);
    return row->kind != ROW_NONE;
}

/* Keeps the end of a line that a mailer may have broken between a value and its event. */
static void keep_loose_end(PerfStatReader *reader, bool had_row) {
    const Words *words = &reader->words;
    g_string_truncate(reader->wrapped, 0);
    int first = row_loose_end(words, !had_row);
    if (first < words->count && !had_row && words->count <= MOST_WORDS_BEFORE_EVENT) first = 0;
    for (; first < words->count; first++) g_string_append_printf(reader->wrapped, "%s ", words->words[first].text);
}

static bool is_same_figure(const Row *a, const Row *b) {
    return a->kind == b->kind && isnan(a->time_s) && !*a->scope && !*a->instance &&
           (a->kind != ROW_COUNT || g_str_equal(a->event, b->event));
}

/* The two sides of a patch are two runs. Before its counts simpleperf names their thread or CPU. */
static const char *label_of(PerfStatReader *reader, Row *row) {
    const char *line = reader->line->str;
    label_from_words(&reader->words, row->label_from, row->label_to, reader->label);
    if (reader->simpleperf && row->kind == ROW_COUNT && !*row->scope) row->instance = reader->label->str;
    if (reader->simpleperf) return "";
    return reader->label->len || line[1] != ' ' ? reader->label->str : *line == '-' ? "-:" : *line == '+' ? "+:" : "";
}

/* Two outputs that are side by side have each figure twice on its line. */
static bool take_rows(PerfStatReader *reader, Row *row, int next, GError **error) {
    const bool cut = reader->line->len == LONGEST_LINE || reader->words.count == PASTED_MAX_WORDS;
    if (cut && row->distinct) reader->cut_line = reader->line_number;
    keep_loose_end(reader, true);
    if (row->machine_form) g_string_truncate(reader->wrapped, 0);
    for (bool first = true; next < reader->words.count; first = false) {
        Row following;
        next = row_from_words(&reader->words, next, &following);
        if (first && next >= reader->words.count && is_same_figure(row, &following))
            return take_row(reader, row, "left:", error) && take_row(reader, &following, "right:", error);
        if (!take_row(reader, row, label_of(reader, row), error)) return false;
        *row = following;
    }
    return take_row(reader, row, label_of(reader, row), error);
}

/* The end of a line that a mailer has wrapped can look like a name and its value. */
static bool take_table_line(PerfStatReader *reader, const char *line) {
    if (!table_reader_take(reader->tables, line, reader->line_number, runs_heading(reader->runs))) return false;
    const Tally *current = runs_current(reader->runs);
    if (!tally_is_open(current) && !tally_first_line(current)) g_string_truncate(reader->wrapped, 0);
    reader->idle_lines = 0;
    return true;
}

/* A table may have top-down shares too, as its labels and with no "% Slots" beside them. */
static bool may_be_toplevs(const Words *words, const char *line) {
    char name[NAME_BYTES];
    const char *sign = strstr(line, "% ");
    return !strchr(line, '|') &&
           (!topdown_name(words->words, words->count, name) || (sign && g_ascii_isalpha(sign[2])));
}

/* The shell's "real 0m2.9s", or somebody's "Elapsed: 2.9 s", after a run's rows. */
static bool read_noted_time(const PerfStatReader *reader, const char *line, Row *row) {
    Label label;
    Quantity time;
    if (!tally_first_line(runs_current(reader->runs)) || table_reader_tallies(reader->tables)->len ||
        line_amounts(line, &label, &time) != 1 || label.kind != LABEL_TIME || label.needs_unit ||
        time.unit.kind != UNIT_TIME)
        return false;
    *row = ROW_EMPTY;
    row->kind = label_time_kind(&label);
    row->value = numeral_of(numeral_value(time.numeral, MARK_POINT) * time.unit.scale);
    return row->restated = true;
}

/* A line that holds no count. `row` has what it may add to the last one. */
static bool read_other_line(PerfStatReader *reader, const char *line, Row *row, GError **error) {
    keep_loose_end(reader, false);
    if (reader->words.count == 0 || read_columns(reader)) return true;
    const double sum = sum_of_shares(reader);
    if (!isnan(sum)) return take_figures(reader, sum, error);
    if (may_be_toplevs(&reader->words, line) && row_from_other_tools(&reader->words, row))
        return take_row(reader, row, "", error);
    if (read_noted_time(reader, line, row)) return take_row(reader, row, "", error);
    if (take_table_line(reader, line)) return true;
    const bool is_note = *row->metric || row->figure.name || !isnan(row->running) || !isnan(row->spread);
    if (!is_note && (!strchr(line, '#') || g_str_has_prefix(line, "##"))) runs_note_text(reader->runs, line);
    return take_row(reader, row, "", error);
}

/* A line of Markdown that starts with a figure's name, or has only numbers beside one, is no row of perf's. */
static bool is_markdown_line(const char *start) {
    g_autoptr(GPtrArray) cells = *start == '|' ? cells_split(start, &(char){0}) : NULL;
    if (!cells || label_read(cells->pdata[0]).familiar) return cells;
    guint names = 0, numbers = 0;
    FOR_EACH (const char, cell, cells) {
        const bool number = numeral_is_valid(numeral_read(cell));
        numbers += number;
        names += !number && label_read(cell).familiar;
    }
    return names == 1 && numbers >= 2 && names + numbers == cells->len;
}

static bool is_aligned_table_line(const char *start) {
    return (strstr(start, "  ") || strchr(start, '\t')) && !strchr(start, '#') &&
           line_amounts(start, &(Label){0}, &(Quantity){0});
}

static bool read_words(PerfStatReader *reader, const char *line, GError **error) {
    const char *start = line + strspn(line, "> \t");
    if (!*start) {
        runs_note_blank(reader->runs);
        table_reader_take(reader->tables, "", reader->line_number, "");
        return true;
    }
    if (is_markdown_line(start)) return take_table_line(reader, line), true;
    Row row;
    int next;
    const bool may_continue =
        reader->wrapped->len && (g_ascii_isalpha(*start) || *start == '#') && !is_aligned_table_line(start);
    g_autofree char *joined = may_continue ? g_strconcat(reader->wrapped->str, start, NULL) : NULL;
    if (joined && holds_row(reader, joined, &row, &next) && (row.kind != ROW_COUNT || row.familiar || row.distinct) &&
        row.printed >= joined && row.printed < joined + reader->wrapped->len)
        return take_rows(reader, &row, next, error);
    g_autofree char *copy = g_strdup(line);
    if (row_from_json(copy, &reader->words, &row)) return take_row(reader, &row, "", error);
    if (holds_row(reader, copy, &row, &next)) return take_rows(reader, &row, next, error);
    return read_other_line(reader, line, &row, error);
}

static bool take_headline(PerfStatReader *reader, const Headline *headline, GError **error) {
    g_autofree char *subject = headline->subject;
    if (subject && !start_run(reader, subject, "", error)) return false;
    const double seconds[] = {[ROW_ELAPSED] = headline->elapsed_s, headline->user_s, headline->kernel_s};
    for (RowKind kind = ROW_ELAPSED; kind <= ROW_SYSTEM; kind++) {
        Row row = ROW_EMPTY;
        row.kind = kind, row.value = numeral_of(seconds[kind]), row.spread = headline->spread, row.restated = true;
        if (!isnan(seconds[kind]) && !take_row(reader, &row, "", error)) return false;
    }
    return true;
}

/* The text before a title may be the end of the last run, or a label such as pdsh's. */
static bool read_titles(PerfStatReader *reader, char *line, GError **error) {
    for (char *title; (title = strcasestr(line, TITLE));) {
        *title = '\0';
        const char *lead = g_strstrip(line);
        const char *label = g_str_has_suffix(lead, ":") && !strchr(lead, ' ') && lead[1] ? lead : "";
        if ((*lead && !*label && !read_words(reader, lead, error)) || !read_title(reader, &title, label, error))
            return false;
        line = title;
    }
    return read_words(reader, line, error);
}

static bool read_line(PerfStatReader *reader, char *line, GError **error) {
    if (++reader->idle_lines > MAX_IDLE_LINES) return fail(error, "%d lines in a row hold no count", MAX_IDLE_LINES);
    if (!line[0]) return read_words(reader, line, error);
    if (!line[1]) return true;
    separator_make_plain(line, &reader->separator);
    pasted_clean(line);
    Headline headline;
    if (headline_read(line, &headline)) return take_headline(reader, &headline, error);
    if (g_ascii_strncasecmp(line, "# started on", 12) == 0 || line_starts_toplev(line))
        return start_run(reader, NULL, "", error);
    if (g_str_has_suffix(line, "  In all:")) return tally_forget_counts(runs_current(reader->runs)), true;
    if (!strcasestr(line, SIMPLEPERF_TITLE)) return read_titles(reader, line, error);
    if (!start_run(reader, "", "", error)) return false;
    tally_set_simpleperf(runs_current(reader->runs));
    return reader->simpleperf = true;
}

static bool end_line(PerfStatReader *reader, GError **error) {
    const bool good = read_line(reader, reader->line->str, error) && !table_reader_failed(reader->tables, error);
    if (!good) g_prefix_error(error, "line %" PRId64 ": ", reader->line_number);
    g_string_truncate(reader->line, 0);
    return good;
}

bool perf_stat_feed(PerfStatReader *reader, const char *bytes, size_t length, GError **error) {
    reader->bytes += length;
    if (reader->bytes > PERF_STAT_MAX_BYTES)
        return fail(error, "perf stat text may have at most %" PRId64 " MiB", PERF_STAT_MAX_BYTES / MIB);
    g_autofree char *text = g_strndup(bytes, length);
    for (const char *at = text; at < text + length; at++) {
        const size_t span = strcspn(at, "\r\n");
        g_string_append_len(reader->line, at, MIN(span, LONGEST_LINE - reader->line->len));
        reader->after_return &= span == 0;
        if ((at += span) == text + length) break;
        if (!*at) return fail(error, "line %" PRId64 " holds a zero byte: this is a binary file", reader->line_number);
        if (*at == '\r' || !reader->after_return) {
            if (!end_line(reader, error)) return false;
            reader->line_number++;
        }
        reader->after_return = *at == '\r';
    }
    return true;
}

GPtrArray *perf_stat_finish(PerfStatReader *reader, GError **error) {
    if (!end_line(reader, error)) return NULL;
    table_reader_interrupt(reader->tables);
    if (table_reader_failed(reader->tables, error)) return NULL;
    g_autoptr(GPtrArray) runs = runs_finish(reader->runs, table_reader_tallies(reader->tables), error);
    if (!runs) return NULL;
    FOR_EACH (Run, run, runs)
        if (reader->cut_line)
            texts_add(run->warnings, "Line %" PRId64 " is too long, and its end is left out. Keep perf's line breaks.",
                      reader->cut_line);
    if (runs->len) return g_steal_pointer(&runs);
    if (reader->bytes == 0)
        fail(error, "it is empty; perf stat writes to standard error, so save it with -o FILE or 2>FILE");
    else
        fail(error,
             "no counts, metrics or elapsed time from perf stat in lines 1 to %" PRId64 "; a row looks like "
             "\"1,234,567  cycles\"",
             MAX(1, reader->line_number - 1));
    return NULL;
}
