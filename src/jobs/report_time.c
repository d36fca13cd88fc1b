#include "jobs/report_time.h"

#include <stdlib.h>

#define NUMBER "\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*"
#define MOMENT "(?:" NUMBER "(s|ms|us|m|min|h)?)?\\s*"

/* The groups of a match of the whole text, in which any that took no part is empty; or NULL. */
static GStrv groups_of(const char *pattern, const char *text) {
    g_autofree char *whole = g_strconcat("^", pattern, "()$", NULL);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

/* A double would lose the nanoseconds of a machine that has been up for months. */
static uint64_t nanoseconds(const char *number, const char *unit, uint64_t absent) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ms", 1e6}, {"us", 1e3}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    long double ns = strtold(number, NULL), each = 1e9;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(unit, units[i].name) == 0) each = units[i].ns;
    return *number ? (uint64_t)fminl(roundl(ns * each), INT64_MAX) : absent;
}

bool report_time_parse(const char *text, ReportTime *time, GError **error) {
    g_auto(GStrv) moments = groups_of(MOMENT "[,-]" MOMENT, text);
    g_auto(GStrv) shares = groups_of(NUMBER "%?\\s*[,-]" NUMBER "%", text);
    g_auto(GStrv) slice = groups_of(NUMBER "%/(\\d+)", text);
    *time = (ReportTime){.given = true, .by_share = shares || slice};
    if (moments) {
        const char *unit = *moments[4] ? moments[4] : moments[2];
        time->range = (TimeRange){nanoseconds(moments[1], *moments[2] ? moments[2] : unit, 0),
                                  nanoseconds(moments[3], unit, UINT64_MAX), *unit != '\0'};
    } else if (shares) {
        time->start = g_ascii_strtod(shares[1], NULL) / 100;
        time->end = g_ascii_strtod(shares[2], NULL) / 100;
    } else if (slice) {
        time->end = g_ascii_strtod(slice[1], NULL) * g_ascii_strtod(slice[2], NULL) / 100;
        time->start = time->end - g_ascii_strtod(slice[1], NULL) / 100;
    } else {
        return fail(error, "'%s' is not a range such as 2s,5s or 10%%-30%%", text);
    }
    if (time->start < 0 || time->end > 1 + 1e-9) return fail(error, "'%s' is not within 0%% to 100%%", text);
    return (time->range.start <= time->range.end && time->start <= time->end) ||
           fail(error, "'%s' ends before it starts", text);
}

bool report_time_range(const ReportTime *time, const char *path, TimeRange *range, GError **error) {
    *range = time->given ? time->range : (TimeRange){.end = UINT64_MAX};
    if (!time->by_share) return true;
    const bool is_pipe =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
    if (is_pipe || g_str_equal(path, "-")) return fail(error, "--time in percent needs a file, which it reads twice");
    g_autoptr(Recording) recording = recording_open(path, error);
    if (!recording || !recording_walk(recording, NULL, 0, error)) return false;
    const RecordingTotals totals = recording_totals(recording);
    const long double span = totals.last_ns - totals.first_ns;
    range->start = totals.first_ns + ceill(span * time->start);
    range->end = time->end >= 1 ? totals.last_ns : fmaxl(totals.first_ns + ceill(span * time->end) - 1, 0);
    return true;
}
