#include "formats/perf_stat/runs.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_LABEL = 60 };

struct Runs {
    GPtrArray *tallies;
    Tally *current;
    GHashTable *by_label; /* the latest tally of each */
    bool labelled;        /* the current one is, by its rows and not by a heading */
    GString *heading;
    bool after_text, after_blank;
    bool double_spaced; /* a blank line has stood between two rows of the current run */
};

static void add_tally(Runs *runs, const char *subject) {
    g_ptr_array_add(runs->tallies, runs->current = tally_create(subject));
    tally_set_label(runs->current, runs->heading->str);
    runs->labelled = runs->double_spaced = false;
}

Runs *runs_create(void) {
    Runs *runs = g_new0(Runs, 1);
    runs->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)tally_destroy);
    runs->by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    runs->heading = g_string_new(NULL);
    add_tally(runs, NULL);
    return runs;
}

void runs_destroy(Runs *runs) {
    g_ptr_array_unref(runs->tallies);
    g_hash_table_unref(runs->by_label);
    g_string_free(runs->heading, true);
    g_free(runs);
}

Tally *runs_current(const Runs *runs) {
    return runs->current;
}

const char *runs_heading(const Runs *runs) {
    return runs->heading->str;
}

static void label_current(Runs *runs, const char *label) {
    if (!*label) return;
    g_hash_table_insert(runs->by_label, g_strdup(label), runs->current);
    if (strpbrk(label, "+-<>") != label || label[1] != ':') tally_set_label(runs->current, label);
    runs->labelled = true;
}

static bool is_disposable(const Runs *runs, const char *subject) {
    return !runs->labelled && tally_credit(runs->current) < (subject ? CREDIT_SURE : CREDIT_LONE_ROW);
}

bool runs_start(Runs *runs, const char *subject, const char *label, GError **error) {
    if (is_disposable(runs, subject)) g_ptr_array_remove(runs->tallies, runs->current);
    add_tally(runs, subject);
    label_current(runs, label);
    return runs->tallies->len <= TALLY_MAX_RUNS || fail(error, "a file may hold %d runs", TALLY_MAX_RUNS);
}

void runs_note_text(Runs *runs, const char *line) {
    line += strspn(line, " \t>#=-*$");
    size_t length = strlen(line);
    while (length && strchr(" \t:=-*", line[length - 1])) length--;
    runs->after_text = true;
    if (length == 0 || ONE_OF(line, "text", "console", "bash", "shell", "sh")) return; /* a fence of Markdown */
    g_string_append_len(g_string_truncate(runs->heading, 0), line, length <= LONGEST_LABEL ? (gssize)length : 0);
}

void runs_note_blank(Runs *runs) {
    runs->after_blank = true;
}

/* As grep and pdsh write it. Other words before a row may be the program's output, or the end of a wrapped line. */
static bool is_firm(const char *label) {
    return g_str_has_suffix(label, ":") && !g_ascii_isdigit(*label);
}

static bool follow_label(Runs *runs, const Row *row, const char *label, GError **error) {
    Tally *known = g_hash_table_lookup(runs->by_label, label);
    if (known) {
        runs->current = known;
        runs->labelled = true;
        return true;
    }
    const bool repeats = isnan(row->time_s) && tally_holds(runs->current, row);
    if (repeats || (runs->labelled && is_firm(label))) return runs_start(runs, NULL, label, error);
    if (!runs->labelled && (is_firm(label) || !tally_first_line(runs->current))) label_current(runs, label);
    return true;
}

/* grep may have been run for the times first, and then for each count. */
static bool ends_current(const Runs *runs, const Row *row, const char *label) {
    if (is_firm(label) && isnan(row->time_s) && !tally_holds(runs->current, row)) return false;
    return tally_ends_before(runs->current, row, runs->after_text || (runs->after_blank && !runs->double_spaced));
}

bool runs_take(Runs *runs, const Row *row, const char *label, int64_t line, GError **error) {
    if (row->kind == ROW_COUNT && !row->familiar && !row->distinct && !tally_is_open(runs->current)) return true;
    if (row->kind != ROW_NONE && *label && !follow_label(runs, row, label, error)) return false;
    if (ends_current(runs, row, label) && !runs_start(runs, NULL, label, error)) return false;
    if (row->kind != ROW_NONE || *row->metric) {
        if (!tally_credit(runs->current) && !*tally_label(runs->current))
            tally_set_label(runs->current, runs->heading->str);
        runs->double_spaced |= runs->after_blank && tally_first_line(runs->current);
        runs->after_text = runs->after_blank = false;
        g_string_truncate(runs->heading, 0);
    }
    return tally_add(runs->current, row, line, error);
}

/* A time of day, or the kernel's "[ 12.5]". */
static bool is_stamp(const char *word) {
    const char *colon = strchr(word, ':');
    const bool time_of_day = colon && colon > word && g_ascii_isdigit(colon[-1]) && g_ascii_isdigit(colon[1]);
    return (time_of_day && !g_ascii_isalpha(*word)) || (g_str_has_suffix(word, "]") && strchr(word, '.'));
}

/* The length of "a.txt:12:" without grep's line number. */
static size_t length_without_line(const char *word) {
    size_t end = strlen(word), digits = end - 1;
    while (digits > 0 && g_ascii_isdigit(word[digits - 1])) digits--;
    return word[end - 1] == ':' && digits > 1 && digits < end - 1 && word[digits - 1] == ':' ? digits : end;
}

void label_from_words(const Words *words, int from, int to, GString *label) {
    g_string_truncate(label, 0);
    for (int at = from; at < to && label->len <= 4 * (gsize)LONGEST_LABEL; at++) {
        const char *word = words->words[at].text;
        if (!word[strspn(word, ">#*+-/:;![")] || is_stamp(word)) continue;
        g_string_append_len(g_string_append(label, label->len ? " " : ""), word, (gssize)length_without_line(word));
    }
}

/* The shell's `time` may have been put around each run. */
static void lend_times(const Runs *runs, const GPtrArray *tables, Credit best) {
    g_autoptr(GPtrArray) sure = g_ptr_array_new(), lenders = g_ptr_array_new();
    FOR_EACH (Tally, tally, runs->tallies)
        if (tally_credit(tally) == best) g_ptr_array_add(sure, tally);
    FOR_EACH (Tally, tally, tables)
        if (tally_credit(tally)) g_ptr_array_add(lenders, tally);
    for (guint i = 0; i < sure->len && sure->len == lenders->len; i++)
        tally_borrow_times(sure->pdata[i], lenders->pdata[i]);
}

/* A label is worth having only where it tells the runs apart. */
static void settle_labels(const GPtrArray *made) {
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Run, run, made) {
        char *label = run->counting->label;
        if (label && g_str_has_suffix(label, ":")) label[strlen(label) - 1] = '\0';
        if (label) g_hash_table_add(labels, label);
    }
    if (g_hash_table_size(labels) < 2)
        FOR_EACH (const Run, run, made) g_clear_pointer(&run->counting->label, g_free);
}

static bool make_runs(const GPtrArray *tallies, Credit best, Locale file, GPtrArray *made, GError **error) {
    FOR_EACH (const Tally, tally, tallies) {
        const bool summary = made->len && tally_index > 0 && tally_sums_up(tally, tallies->pdata[tally_index - 1]);
        if (tally_credit(tally) < best || (summary && !tally_holds(tally, &(Row){ROW_ELAPSED}))) continue;
        if (summary) g_ptr_array_remove_index(made, made->len - 1);
        Run *run = tally_to_run(tally, file, error);
        if (!run) return false;
        g_ptr_array_add(made, run);
    }
    return made->len <= TALLY_MAX_RUNS || fail(error, "a file may hold %d runs", TALLY_MAX_RUNS);
}

/* A single column is more likely the program's own output. */
static void warn_of_table(const GPtrArray *tables, Credit best, const GPtrArray *made) {
    int64_t line = 0, columns = 0;
    FOR_EACH (const Tally, tally, tables)
        if (tally_credit(tally) && tally_credit(tally) < best && tally_first_line(tally))
            line = line ?: tally_first_line(tally), columns++;
    if (columns > 1 && made->len == 1)
        texts_add(((Run *)made->pdata[0])->warnings,
                  "The table at line %" PRId64
                  " is left out, since the text also holds a tool's own output. Give it by itself to have it read.",
                  line);
}

GPtrArray *runs_finish(Runs *runs, const GPtrArray *tables, GError **error) {
    Locale file = {0};
    Credit best = CREDIT_LONE_ROW;
    FOR_EACH (const Tally, tally, runs->tallies) {
        for (int mark = 0; mark < MARK_KINDS; mark++) file.votes[mark] += tally_locale(tally).votes[mark];
        best = MAX(best, tally_credit(tally));
    }
    lend_times(runs, tables, best);
    FOR_EACH (const Tally, tally, runs->tallies) best = MAX(best, tally_credit(tally));
    FOR_EACH (const Tally, tally, tables) best = MAX(best, tally_credit(tally));
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    if (!make_runs(runs->tallies, best, file, made, error) || !make_runs(tables, best, file, made, error)) return NULL;
    warn_of_table(tables, best, made);
    settle_labels(made);
    return g_steal_pointer(&made);
}
