#include "jobs/timed_run.h"

#include "count/basic.h"
#include "count/cachegrind.h"
#include "formats/perf_stat/numeral.h"
#include "linux/child.h"
#include "linux/descriptors.h"
#include "linux/signal_forwarding.h"
#include "linux/spool.h"
#include "metrics/metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_SEARCHED = 16 * MIB, OUTPUT_QUOTED = 600 };
#define CPU_CLOCK_STEP_S 1e-6

typedef struct {
    const Variant *variant;
    const Gauge *gauge;
    const char *name;
    int kept; /* an unlinked file for what it prints, so that no reader has to run beside the command */
    Child child;
} Attempt;

static bool redirect(int stream, const char *path, int flags) {
    const int file = path ? open(path, flags | O_CLOEXEC, 0666) : descriptor_of_nothing();
    return file >= 0 && dup2(file, stream) >= 0;
}

static bool apply_variant(const Variant *variant) {
    return redirect(STDIN_FILENO, variant->input, O_RDONLY) &&
           (!variant->variable || setenv(variant->variable, variant->value, true) == 0) &&
           (!variant->cpus || affinity_set(0, variant->cpus));
}

int variant_set_up_silent(void *variant) {
    const bool silent = redirect(STDOUT_FILENO, NULL, O_WRONLY) && redirect(STDERR_FILENO, NULL, O_WRONLY);
    return silent && apply_variant(variant) ? 0 : errno;
}

/* Output that is shown goes to standard error, which leaves standard output to the report. */
static int set_up_child(void *context) {
    const Attempt *attempt = context;
    const char *output = attempt->variant->output;
    const bool shown = g_strcmp0(output, "-") == 0;
    const bool ready =
        (shown || dup2(attempt->kept, STDERR_FILENO) >= 0) &&
        (shown || attempt->gauge->metric ? dup2(STDERR_FILENO, STDOUT_FILENO) >= 0
                                         : redirect(STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC));
    return ready && apply_variant(attempt->variant) ? 0 : errno;
}

static char *end_of_output(const Attempt *attempt, off_t most) {
    const off_t size = MAX(0, lseek(attempt->kept, 0, SEEK_END)), length = MIN(size, most);
    g_autofree char *bytes = g_malloc(length + 1);
    const ssize_t got = pread(attempt->kept, bytes, length, size - length);
    return g_strstrip(g_utf8_make_valid(bytes, MAX(got, 0)));
}

static bool fail_with_output(const Attempt *attempt, const char *what, GError **error) {
    g_autofree char *output = end_of_output(attempt, OUTPUT_QUOTED);
    return fail(error, "'%s' %s%s%s", attempt->name, what, *output ? ":\n" : "", output);
}

static bool check_status(const Attempt *attempt, GError **error) {
    const int status = attempt->child.status;
    if (signals_interrupted()) return fail(error, "interrupted");
    if (status == 0 || attempt->gauge->ignore_failure) return true;
    g_autofree char *what = WIFEXITED(status)
                                ? g_strdup_printf("failed with status %d", WEXITSTATUS(status))
                                : g_strdup_printf("was ended by a signal (%s)", g_strsignal(WTERMSIG(status)));
    return fail_with_output(attempt, what, error);
}

/* The number in the last match: in its first group, if it has one. A comma groups digits wherever it can. */
static bool read_figure(const Attempt *attempt, double *figure, GError **error) {
    g_autofree char *output = end_of_output(attempt, OUTPUT_SEARCHED), *found = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(attempt->gauge->metric, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, g_match_info_get_match_count(match) > 1);
    }
    if (!found) return fail_with_output(attempt, "printed nothing that --metric matches", error);
    const char *digits = found + strcspn(found, "-.0123456789");
    g_autofree char *number = g_strndup(digits, strspn(digits, "0123456789.,'"));
    *figure = strpbrk(number, ",'") ? numeral_value(numeral_read(number), MARK_POINT) : NAN;
    if (isnan(*figure)) *figure = g_ascii_strtod(digits, NULL);
    return (*figure > 0 && isfinite(*figure)) ||
           fail(error, "--metric matched \"%.60s\" from '%s', which is not a number above 0", found, attempt->name);
}

/* With `counts`, the hardware counters are read into it. */
static bool execute(Attempt *attempt, char *const *words, Run *counts, GError **error) {
    Child *child = &attempt->child;
    if (!child_prepare(child, words, set_up_child, attempt, error)) return false;
    BasicCounters *counters = counts ? basic_counters_open(&child->pid, 1, true) : NULL;
    const bool ran = child_release(child, error) && child_wait(child, INFINITY);
    if (counts) child_account(child, counts);
    basic_counters_finish(counters, counts);
    return ran && check_status(attempt, error);
}

static bool take_instructions(const Attempt *attempt, const GPtrArray *counts, TimedRun *run, GError **error) {
    const Count *count = count_meaning(counts, MEANS_INSTRUCTIONS);
    if (!count || !(count->value > 0))
        return fail(error, "the instructions of '%s' could not be counted", attempt->name);
    run->figure = count->value;
    run->source = count->source;
    return true;
}

/* Its times would be Valgrind's, so it has none. */
static bool simulate_instructions(Attempt *attempt, TimedRun *run, GError **error) {
    g_autofree char *made = g_dir_make_tmp("cpuwhy-XXXXXX", error);
    if (!made) return false;
    g_autofree char *directory = g_canonicalize_filename(made, NULL);
    g_auto(GStrv) words = cachegrind_command(attempt->variant->words, NULL, directory);
    const bool ran = execute(attempt, words, NULL, error);
    const Simulation simulation = cachegrind_collect(directory);
    g_autoptr(GPtrArray) counts = simulation.counts;
    *run = (TimedRun){NAN, SOURCE_SIMULATED, NAN, NAN, NAN, NAN, attempt->child.status != 0, simulation.doubtful};
    if (!simulation.undecodable) return ran && take_instructions(attempt, counts, run, error);
    g_clear_error(error);
    return fail(error, "'%s' uses an instruction that Valgrind does not know, such as one of AVX-512", attempt->name);
}

static bool is_by(const Gauge *gauge, const char *measure) {
    return g_strcmp0(gauge->measure, measure) == 0;
}

static bool measure(Attempt *attempt, TimedRun *run, GError **error) {
    const Gauge *gauge = attempt->gauge;
    const bool counted = is_by(gauge, BY_INSTRUCTIONS);
    if (counted && counters_probe(NULL) != COUNTERS_WORK) return simulate_instructions(attempt, run, error);
    g_autoptr(Run) account = run_create("diff");
    if (!execute(attempt, attempt->variant->words, counted ? account : NULL, error)) return false;
    child_account(&attempt->child, account);
    *run = (TimedRun){account->elapsed_s,        SOURCE_COUNTED,    account->elapsed_s,
                      account->user_s,           account->kernel_s, (double)attempt->child.usage.ru_maxrss * KIB,
                      attempt->child.status != 0};
    if (is_by(gauge, BY_CPU_TIME)) run->figure = fmax(run->user_s + run->kernel_s, CPU_CLOCK_STEP_S);
    if (is_by(gauge, BY_MEMORY)) run->figure = fmax(run->peak_bytes, SMALL_PAGE_BYTES);
    if (counted) return take_instructions(attempt, account->counts, run, error);
    if (gauge->metric) run->source = SOURCE_IMPORTED;
    return !gauge->metric || read_figure(attempt, &run->figure, error);
}

static bool attempt_run(const Variant *variant, const Gauge *gauge, const char *name, TimedRun *run, GError **error) {
    if (variant->input && access(variant->input, R_OK) != 0) return fail_errno(error, "cannot read %s", variant->input);
    Attempt attempt = {variant, gauge, name, spool_open(error)};
    if (attempt.kept < 0) return false;
    const bool measured = measure(&attempt, run, error);
    close(attempt.kept);
    return measured;
}

bool untimed_run(char *const *words, GError **error) {
    if (!words) return true;
    g_autofree char *name = g_strjoinv(" ", (char **)words);
    return attempt_run(&(Variant){words}, &(Gauge){0}, name, &(TimedRun){0}, error);
}

bool timed_run(const Variant *variant, const Gauge *gauge, const char *name, TimedRun *run, GError **error) {
    return untimed_run(variant->prepare, error) && attempt_run(variant, gauge, name, run, error) &&
           untimed_run(variant->conclude, error);
}

bool gauge_check(const Gauge *gauge, GError **error) {
    const char *reason = NULL;
    if (!is_by(gauge, BY_INSTRUCTIONS) || counters_probe(&reason) == COUNTERS_WORK) return true;
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    return valgrind || fail(error,
                            "cannot count instructions: %s. Install the valgrind package to count them with "
                            "Cachegrind, or use --by cpu",
                            reason);
}
