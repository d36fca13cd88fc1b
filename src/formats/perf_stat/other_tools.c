#include "formats/perf_stat/other_tools.h"

#include "formats/perf_stat/cells.h"

#include <string.h>

enum { MOST_WORDS_BEFORE_NODE = 6 };

static bool is_word(const Words *words, int at, const char *text) {
    return at >= 0 && at < words->count && g_ascii_strcasecmp(words->words[at].text, text) == 0;
}

static double number_at(const Words *words, int at) {
    return at < words->count ? numeral_ungrouped(words->words[at].numeral) : NAN;
}

static bool has_percent_sign(const Words *words, int at) {
    return at >= 0 && at < words->count && strchr(words->words[at].text, '%');
}

/* The unit, such as "% Slots", stands before the value or after it, by version. */
static bool read_node(const Words *words, int at, Row *row) {
    if (has_percent_sign(words, at - 1) || g_ascii_strncasecmp(words->words[at].text, "tma_", 4) == 0) return false;
    const int unit = at + topdown_name(&words->words[at], words->count - at, row->metric);
    if (unit == at) return false;
    const int value = !is_word(words, unit, "%") ? unit : isnan(number_at(words, unit + 1)) ? unit + 2 : unit + 1;
    row->metric_share = number_at(words, value) / 100;
    return !isnan(row->metric_share) &&
           (value > unit || has_percent_sign(words, value) || is_word(words, value + 1, "%"));
}

static bool read_time(const Words *words, int value, Row *row) {
    if (isnan(number_at(words, value))) return false;
    row->kind = ROW_ELAPSED;
    row->printed = words->words[value].text;
    row->value = words->words[value].numeral;
    return true;
}

static bool read_at(const Words *words, int at, Row *row) {
    if (is_word(words, at, "total") && is_word(words, at + 1, "test"))
        return (is_word(words, at + 2, "time:") || is_word(words, at + 2, "time")) && read_time(words, at + 3, row);
    if (is_word(words, at, "time") && is_word(words, at + 1, "seconds"))
        return row->restated = read_time(words, at + 2, row);
    if ((is_word(words, at, "ipc") || is_word(words, at, "cpi")) && is_word(words, at + 1, "metric")) {
        row->figure = (Figure){is_word(words, at, "ipc") ? "ipc" : "cpi", number_at(words, at + 2)};
        return !isnan(row->figure.value);
    }
    return read_node(words, at, row);
}

bool row_from_other_tools(const Words *words, Row *row) {
    for (int at = 0; at < MIN(words->count, MOST_WORDS_BEFORE_NODE); at++) {
        Row found = ROW_EMPTY;
        if (!read_at(words, at, &found)) continue;
        for (int before = 0; before < at; before++) {
            if (text_is_cpus(words->words[before].text)) found.scope = words->words[before].text;
            if (*found.metric && strchr(words->words[before].text, '.') && !isnan(number_at(words, before)))
                found.time_s = number_at(words, before);
        }
        *row = found;
        return true;
    }
    return false;
}

bool line_starts_toplev(const char *line) {
    const char *mark = strstr(line, "# ");
    return mark && g_ascii_isdigit(mark[2]) && strstr(mark, " on ") &&
           g_regex_match_simple("^# [0-9.]+-(full|ref)\\S*(, \\S+)* on ", mark, G_REGEX_RAW, 0);
}

static double seconds_matched(const GMatchInfo *match, const char *name) {
    g_autofree char *text = g_match_info_fetch_named(match, name);
    const Quantity time = quantity_read(text ?: "");
    return numeral_value(time.numeral, MARK_POINT) * time.unit.scale;
}

#define TIME(name) "(?<" name ">[0-9][0-9.,]* [num]?s)\\b"
#define KERNEL TIME("kernel") " in the kernel\\."
#define USER TIME("user") " in user space"

/* The main job's headline starts alike, and goes on with percentages. */
static const GRegex *headline_pattern(void) {
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new("^[>\\s]*(?:(?:Counted (?<subject>.{1,200}?)|(?<subject>.{1,200}?) (?:ran|was counted)) "
                              "for " TIME("elapsed") "(?: \\+- (?<spread>[0-9.]+)%)?(?:\\.\\s*$|\\. (?=Means|The "
                                                     "events|It e)|: (?![0-9.]+%))|(?=[0-9]))(?:" USER
                                                     ")?(?:,? ?" KERNEL ")?",
                              G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    return pattern;
}

bool headline_read(const char *line, Headline *headline) {
    if (!strstr(line, "s in user space") && !strstr(line, "s in the kernel.") && !strstr(line, " was counted for ") &&
        !(strstr(line, "Counted ") && strstr(line, " for ")))
        return false;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(headline_pattern(), line, 0, &match)) return false;
    g_autofree char *spread = g_match_info_fetch_named(match, "spread");
    *headline = (Headline){.elapsed_s = seconds_matched(match, "elapsed"),
                           .spread = numeral_ungrouped(numeral_read(spread ?: "")) / 100,
                           .user_s = seconds_matched(match, "user"),
                           .kernel_s = seconds_matched(match, "kernel")};
    if (!isnan(headline->elapsed_s)) headline->subject = g_match_info_fetch_named(match, "subject");
    return headline->subject || !isnan(headline->user_s) || !isnan(headline->kernel_s);
}
