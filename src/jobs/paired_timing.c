#include "jobs/paired_timing.h"

#include "base/statistics.h"
#include "base/units.h"
#include "formats/perf_stat/numeral.h"
#include "linux/child.h"
#include "linux/clock.h"
#include "linux/signal_forwarding.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_SEARCHED = 16 * MIB, OUTPUT_QUOTED = 600 };
#define STARTUP_S 0.005 /* a run this short is mostly the start of a process */

typedef struct {
    const Variant *variant;
    const TimingRules *rules;
    Side *side;
    int output; /* an unlinked file, so that no reader has to run beside the command */
    GArray *elapsed_s, *user_s, *kernel_s;
} VariantTimes;

static int set_up_child(void *context) {
    const VariantTimes *side_times = context;
    const Variant *variant = side_times->variant;
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    const bool ready = dup2(nothing, STDIN_FILENO) >= 0 && dup2(side_times->output, STDERR_FILENO) >= 0 &&
                       dup2(side_times->rules->metric ? side_times->output : nothing, STDOUT_FILENO) >= 0 &&
                       (!variant->variable || setenv(variant->variable, variant->value, true) == 0) &&
                       (!variant->cpus || affinity_set(0, variant->cpus));
    return ready ? 0 : errno;
}

static char *end_of_output(const VariantTimes *side_times, off_t most) {
    const off_t size = MAX(0, lseek(side_times->output, 0, SEEK_END)), length = MIN(size, most);
    g_autofree char *bytes = g_malloc(length + 1);
    const ssize_t got = pread(side_times->output, bytes, length, size - length);
    return g_strstrip(g_utf8_make_valid(bytes, MAX(got, 0)));
}

static bool fail_with_output(const VariantTimes *side_times, const char *what, GError **error) {
    g_autofree char *output = end_of_output(side_times, OUTPUT_QUOTED);
    return fail(error, "'%s' %s%s%s", side_times->side->name, what, *output ? ":\n" : "", output);
}

static bool check_status(const VariantTimes *side_times, int status, GError **error) {
    if (signals_interrupted()) return fail(error, "interrupted");
    if (status == 0) return true;
    g_autofree char *what = WIFEXITED(status)
                                ? g_strdup_printf("failed with status %d", WEXITSTATUS(status))
                                : g_strdup_printf("was ended by a signal (%s)", g_strsignal(WTERMSIG(status)));
    return fail_with_output(side_times, what, error);
}

/* The number in the last match: in its first group, if it has one. A comma groups digits wherever it can. */
static bool read_figure(const VariantTimes *side_times, double *figure, GError **error) {
    g_autofree char *output = end_of_output(side_times, OUTPUT_SEARCHED), *found = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(side_times->rules->metric, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, g_match_info_get_match_count(match) > 1);
    }
    if (!found) return fail_with_output(side_times, "printed nothing that --metric matches", error);
    const char *digits = found + strcspn(found, "-.0123456789");
    g_autofree char *number = g_strndup(digits, strspn(digits, "0123456789.,'"));
    *figure = strpbrk(number, ",'") ? numeral_value(numeral_read(number), MARK_POINT) : NAN;
    if (isnan(*figure)) *figure = g_ascii_strtod(digits, NULL);
    return (*figure > 0 && isfinite(*figure)) ||
           fail(error, "--metric matched \"%.60s\" from '%s', which is not a number above 0", found,
                side_times->side->name);
}

static bool run_once(VariantTimes *side_times, bool counts, GError **error) {
    if (ftruncate(side_times->output, 0) != 0) return fail_errno(error, "cannot keep the command's output");
    Child child;
    if (!child_prepare(&child, side_times->variant->words, set_up_child, side_times, error) ||
        !child_release(&child, error))
        return false;
    child_wait(&child, INFINITY);
    double figure = child.elapsed_s;
    if (!check_status(side_times, child.status, error) ||
        (side_times->rules->metric && !read_figure(side_times, &figure, error)))
        return false;
    if (!counts) return true;
    Run times = {0};
    child_account(&child, &times);
    reals_add(side_times->side->values, figure);
    reals_add(side_times->elapsed_s, times.elapsed_s);
    reals_add(side_times->user_s, times.user_s);
    reals_add(side_times->kernel_s, times.kernel_s);
    return true;
}

/* A coin decides who goes first in each pair, so that no rhythm of the machine's can favour one side. */
static bool take_turns(VariantTimes side_times[2], const TimingRules *rules, Estimate *estimate, GError **error) {
    if (rules->progress) rules->progress(0, 0);
    if (!run_once(&side_times[0], false, error) || !run_once(&side_times[1], false, error)) return false;
    const GArray *a = side_times[0].side->values, *b = side_times[1].side->values;
    for (const double start = now_s(); now_s() - start < rules->budget_s || a->len < FEWEST_PAIRS;) {
        if (rules->progress) rules->progress(fmin(0.99, (now_s() - start) / rules->budget_s), a->len);
        const bool first = g_random_boolean();
        if (!run_once(&side_times[first], true, error) || !run_once(&side_times[!first], true, error)) return false;
        if (pairs_suffice(reals_values(a), reals_values(b), a->len, estimate)) return true;
    }
    *estimate = pairs_estimate(reals_values(a), reals_values(b), a->len);
    return true;
}

static void sum_up(const VariantTimes *side_times, const char *letter, Run *result, MedianTimes *timing) {
    Side *side = side_times->side;
    *timing = (MedianTimes){reals_quantile(side_times->elapsed_s, 0.5), reals_quantile(side_times->user_s, 0.5),
                            reals_quantile(side_times->kernel_s, 0.5)};
    side->value = reals_quantile(side->values, 0.5);
    side->outliers = (int64_t)count_outliers(reals_values(side->values), side->values->len);
    side->drift = drift(reals_values(side->values), side->values->len);
    if (side->drift != 0)
        texts_add(
            result->warnings,
            "%s drifted by %+.0f%% from the first half of its runs to the second. Taking turns cancels that if the "
            "machine changed, but not if the command leaves state behind.",
            letter, 100 * side->drift);
}

static void conclude(Run *result, const TimingRules *rules, Estimate estimate, const MedianTimes timings[2]) {
    Comparison *comparison = result->comparison;
    if (comparison->higher_is_better) estimate = (Estimate){1 / estimate.ratio, 1 / estimate.high, 1 / estimate.low};
    comparison->measure = g_strdup(rules->metric ? "printed figure" : "elapsed time");
    comparison->pairs = comparison->a.values->len;
    comparison->ratio = estimate.ratio;
    comparison->low = estimate.low;
    comparison->high = estimate.high;
    result->slower = g_strdup(estimate_larger(estimate));
    if (!rules->metric && fmin(timings[0].elapsed_s, timings[1].elapsed_s) < STARTUP_S)
        texts_add(result->warnings,
                  "A run of under %s is mostly the start of a shell and a process, which both sides pay.",
                  format_seconds(STARTUP_S).text);
}

static int open_output(GError **error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cpuwhy-XXXXXX", NULL);
    const int file = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) fail_errno(error, "cannot make a file in %s for the commands' output", g_get_tmp_dir());
    if (file >= 0) unlink(path);
    return file;
}

bool time_in_pairs(const Variant sides[2], const TimingRules *rules, Run *result, MedianTimes timings[2],
                   GError **error) {
    const int output = open_output(error);
    if (output < 0) return false;
    VariantTimes side_times[2];
    for (int i = 0; i < 2; i++)
        side_times[i] = (VariantTimes){
            &sides[i],      rules,         i ? &result->comparison->b : &result->comparison->a, output, reals_create(),
            reals_create(), reals_create()};
    Estimate estimate;
    const bool finished = take_turns(side_times, rules, &estimate, error);
    if (rules->progress) rules->progress(1, side_times[0].side->values->len);
    for (int i = 0; i < 2; i++) {
        if (finished) sum_up(&side_times[i], i ? "b" : "a", result, &timings[i]);
        g_array_unref(side_times[i].elapsed_s);
        g_array_unref(side_times[i].user_s);
        g_array_unref(side_times[i].kernel_s);
    }
    close(output);
    if (finished) conclude(result, rules, estimate, timings);
    return finished;
}
