/* perf stat -j is often not JSON: some versions leave out a brace, print a decimal comma or a bare nan, or end in a
 * comma. So a line is read as loose pairs of key and value. */
#include "formats/perf_stat/row.h"

#include <string.h>

/* Cuts out the next key and its value, in place. */
static bool next_pair(char **rest, char **key, char **value) {
    strsep(rest, "\"");
    *key = strsep(rest, "\"");
    if (!*rest) return false;
    *rest += strspn(*rest, " \t:");
    const bool quoted = **rest == '"';
    *value = *rest + quoted;
    char *end = *value + strcspn(*value, quoted ? "\"" : ",}");
    if (!quoted && *end == ',' && g_ascii_isdigit(end[1])) end += 1 + strcspn(end + 1, ",}");
    *rest = end + (*end != '\0');
    *end = '\0';
    g_strstrip(*value);
    return true;
}

static void read_metric(char *unit, double value, Words *words, Row *row) {
    pasted_split(unit, words);
    if (words->count < PASTED_MAX_WORDS) {
        words->words[words->count] = (Word){(char[]){"0.000000"}, 1, numeral_of(value)};
        words->count++;
        row->figure = figure_read(words, words->count - 1, 0);
        words->count--;
    }
    const bool percent = words->count > 1 && g_str_equal(words->words[0].text, "%");
    topdown_name(words->words + percent, words->count - percent, row->metric);
    row->metric_share = percent ? value / 100 : value;
    if (!(percent ? isfinite(value) : value <= 1)) *row->metric = '\0';
}

static void read_pair(const char *key, const char *value, Row *row) {
    static const char *const scopes[] = {"cpu", "core", "socket", "die", "node", "thread", "cache", "cluster", NULL};
    const double number = numeral_ungrouped(numeral_read(value));
    if (g_str_equal(key, "counter-value")) row->printed = value;
    if (g_str_equal(key, "event")) row->event = value;
    if (g_str_equal(key, "unit")) row->unit = value;
    if (g_str_equal(key, "cgroup")) row->instance = value;
    if (g_str_equal(key, "interval")) row->time_s = number;
    if (g_str_equal(key, "pcnt-running")) row->running = number / 100;
    if (g_str_equal(key, "metric-value")) row->metric_share = number;
    if (g_strv_contains(scopes, key)) row->scope = value;
}

bool row_from_json(char *line, Words *words, Row *row) {
    if (!strchr(line, '{') || !(strcasestr(line, "\"counter-value\"") || strcasestr(line, "\"metric-value\"")))
        return false;
    *row = ROW_EMPTY;
    row->distinct = row->machine_form = true;
    char *metric = NULL;
    for (char *rest = strchr(line, '{'), *key, *value; next_pair(&rest, &key, &value);) {
        for (char *at = key; *at; at++) *at = g_ascii_tolower(*at);
        char *pmu = g_str_equal(key, "event") ? strstr(value, " [") : NULL;
        if (pmu) *pmu = '\0', row->instance = pmu + 1;
        if (g_str_equal(key, "metric-unit")) metric = value;
        read_pair(key, value, row);
    }
    if (metric) read_metric(metric, row->metric_share, words, row);
    if (!row->printed || !row->event || !*row->event) return true;
    row->kind = ROW_COUNT;
    row->value = numeral_read(row->printed);
    if (*row->printed == '<')
        row->status = strcasestr(row->printed, "supported") ? COUNT_NOT_SUPPORTED : COUNT_NOT_COUNTED;
    return true;
}
