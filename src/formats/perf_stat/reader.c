/* Cuts the text into lines, and the lines into runs. */
#include "formats/perf_stat/reader.h"

#include "formats/perf_stat/tally.h"

#include <inttypes.h>
#include <string.h>

#define TITLE "performance counter stats for"

enum { LONGEST_LINE = 16384, MAX_COLUMNS = 32, MOST_WORDS_BEFORE_EVENT = 6 };
#define MAX_IDLE_LINES 5000000 /* of other text in a row: an endless input must not take minutes to refuse */

struct PerfStatReader {
    GString *line;
    GString *wrapped; /* the end of the last line, when it may be the first half of a row */
    Words words;
    int64_t bytes, line_number, idle_lines;
    int64_t cut_line; /* one that held rows and was too long to read to its end, or 0 */
    bool after_return, after_break;
    GPtrArray *tallies;            /* the last is being filled */
    char columns[MAX_COLUMNS][64]; /* of the top-down table that is being read */
    int column_count;
};

static Tally *current(const PerfStatReader *reader) {
    return g_ptr_array_index(reader->tallies, reader->tallies->len - 1);
}

PerfStatReader *perf_stat_reader_create(void) {
    PerfStatReader *reader = g_new0(PerfStatReader, 1);
    reader->line = g_string_new(NULL);
    reader->wrapped = g_string_new(NULL);
    reader->line_number = 1;
    reader->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)tally_destroy);
    g_ptr_array_add(reader->tallies, tally_create(NULL));
    return reader;
}

void perf_stat_reader_destroy(PerfStatReader *reader) {
    g_string_free(reader->line, true);
    g_string_free(reader->wrapped, true);
    g_ptr_array_unref(reader->tallies);
    g_free(reader);
}

static bool start_run(PerfStatReader *reader, const char *subject, GError **error) {
    if (tally_credit(current(reader)) < (subject ? 2 : 1))
        g_ptr_array_remove_index(reader->tallies, reader->tallies->len - 1);
    g_ptr_array_add(reader->tallies, tally_create(subject));
    reader->column_count = 0;
    return reader->tallies->len <= PERF_STAT_MAX_RUNS || fail(error, "a file may hold %d runs", PERF_STAT_MAX_RUNS);
}

/* Starts a run at "Performance counter stats for './app' (5 runs):", and leaves `rest` at what follows it. */
static bool read_title(PerfStatReader *reader, char **rest, GError **error) {
    char *subject = *rest + strlen(TITLE);
    char *open = strchr(subject, '\''), *close = open ? strstr(open + 1, "':") ?: strstr(open + 1, "' (") : NULL;
    *rest = close ? strchrnul(close, ':') : strchr(subject, '\0');
    if (close) *close = '\0';
    if (close && strcasestr(subject, " id '") == open - 4)
        memmove(open, open + 1, strlen(open));
    else
        subject = close ? open + 1 : *rest;
    return start_run(reader, g_strstrip(subject), error);
}

static bool take_row(PerfStatReader *reader, const Row *row, GError **error) {
    if (row->kind == ROW_COUNT && !row->familiar && !row->distinct && !tally_is_open(current(reader))) return true;
    if (tally_ends_before(current(reader), row, reader->after_break) && !start_run(reader, NULL, error)) return false;
    if (row->kind != ROW_NONE || *row->metric) reader->idle_lines = 0;
    if (row->kind != ROW_NONE) reader->after_break = false;
    return tally_add(current(reader), row, reader->line_number, error);
}

/* The heading of a table of shares, as --topdown and --metric-only print. */
static bool read_columns(PerfStatReader *reader) {
    const Words *words = &reader->words;
    char columns[MAX_COLUMNS][64];
    int count = 0, shares = 0;
    for (int at = 0; at < words->count && count < MAX_COLUMNS; at++) {
        if (numeral_is_valid(words->words[at].numeral)) return false;
        const int taken = topdown_name(&words->words[at], words->count - at, columns[count]);
        const bool other = shares && words->words[at].gap > 1 && g_ascii_isalpha(*words->words[at].text);
        shares += taken > 0;
        count += taken || other;
        at += taken > 1;
    }
    if (shares < 2) return false;
    memcpy(reader->columns, columns, count * sizeof *columns);
    reader->column_count = count;
    return true;
}

static bool read_figures(PerfStatReader *reader) {
    const int first = reader->words.count - reader->column_count;
    if (reader->column_count == 0 || first < 0) return false;
    const Word *figures = &reader->words.words[first];
    double sum = 0;
    for (int i = 0; i < reader->column_count; i++) {
        if (!numeral_is_valid(figures[i].numeral)) return false;
        if (*reader->columns[i]) sum += fabs(numeral_ungrouped(figures[i].numeral));
    }
    const double whole = sum > 5 ? 100 : 1; /* perf prints percentages or fractions, by version */
    for (int i = 0; i < reader->column_count && sum > 0; i++)
        if (*reader->columns[i])
            tally_add_share(current(reader), reader->columns[i], numeral_ungrouped(figures[i].numeral) / whole);
    reader->idle_lines = 0;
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

static bool take_rows(PerfStatReader *reader, Row *row, int next, GError **error) {
    const bool cut = reader->line->len == LONGEST_LINE || reader->words.count == PASTED_MAX_WORDS;
    if (cut && row->distinct) reader->cut_line = reader->line_number;
    keep_loose_end(reader, true);
    while (take_row(reader, row, error)) {
        if (next >= reader->words.count) return true;
        next = row_from_words(&reader->words, next, row);
    }
    return false;
}

static bool read_words(PerfStatReader *reader, const char *line, GError **error) {
    const char *start = line + strspn(line, "> \t");
    if (!*start) return true;
    Row row;
    int next;
    const bool may_continue = reader->wrapped->len && (g_ascii_isalpha(*start) || *start == '#');
    g_autofree char *joined = may_continue ? g_strconcat(reader->wrapped->str, start, NULL) : NULL;
    if (joined && holds_row(reader, joined, &row, &next) && (row.kind != ROW_COUNT || row.familiar || row.distinct) &&
        row.printed < joined + reader->wrapped->len)
        return take_rows(reader, &row, next, error);
    g_autofree char *copy = g_strdup(line);
    if (row_from_json(copy, &reader->words, &row)) return take_row(reader, &row, error);
    if (holds_row(reader, copy, &row, &next)) return take_rows(reader, &row, next, error);
    keep_loose_end(reader, false);
    if (reader->words.count == 0 || read_columns(reader) || read_figures(reader)) return true;
    reader->after_break |= !*row.metric && isnan(row.running) && isnan(row.spread) && !strchr(line, '#');
    return take_row(reader, &row, error);
}

static bool read_line(PerfStatReader *reader, char *line, GError **error) {
    if (++reader->idle_lines > MAX_IDLE_LINES) return fail(error, "%d lines in a row hold no count", MAX_IDLE_LINES);
    if (!line[0] || !line[1]) return true;
    pasted_clean(line);
    if (g_ascii_strncasecmp(line, "# started on", 12) == 0) return start_run(reader, NULL, error);
    for (char *title; (title = strcasestr(line, TITLE));) {
        *title = '\0';
        if (!read_words(reader, line, error) || !read_title(reader, &title, error)) return false;
        line = title;
    }
    return read_words(reader, line, error);
}

static bool end_line(PerfStatReader *reader, GError **error) {
    const bool good = read_line(reader, reader->line->str, error);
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
    Locale file = {0};
    int best = 1;
    FOR_EACH (const Tally, tally, reader->tallies) {
        for (int mark = 0; mark < MARK_KINDS; mark++) file.votes[mark] += tally_locale(tally).votes[mark];
        best = MAX(best, tally_credit(tally));
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    FOR_EACH (const Tally, tally, reader->tallies) {
        const bool summary = tally_index > 0 && tally_sums_up(tally, reader->tallies->pdata[tally_index - 1]);
        if (tally_credit(tally) < best || (summary && runs->len)) continue;
        Run *run = tally_to_run(tally, file, error);
        if (!run) return NULL;
        if (reader->cut_line)
            texts_add(run->warnings, "Line %" PRId64 " is too long, and its end is left out. Keep perf's line breaks.",
                      reader->cut_line);
        g_ptr_array_add(runs, run);
    }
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
