#include "jobs/diff.h"

#include "diagnose/diff/compare.h"
#include "diagnose/diff/fleet.h"
#include "jobs/load.h"
#include "jobs/run.h"
#include "linux/files.h"
#include "linux/signal_forwarding.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUGGESTIVE_GAP 0.1 /* worth a diagnosis, even where the interval leaves it open */

/* Files copied from some file systems are all executable, so the mode alone does not make a program. */
static bool is_program(const char *path) {
    char start[4] = "";
    const int file = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return access(path, X_OK) == 0;
    const bool marked =
        read(file, start, sizeof start) >= 2 && (!memcmp(start, "#!", 2) || !memcmp(start, "\177ELF", 4));
    close(file);
    if (marked) return true;
    if (g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".txt")) return false;
    g_autoptr(GPtrArray) runs = load_outlines(path, NULL);
    return !runs;
}

bool diff_names_file(const char *word) {
    struct stat file;
    if (g_str_equal(word, "-")) return true;
    if (stat(word, &file) != 0)
        return g_regex_match_simple("^\\S+\\.(json|txt|csv|log|data|data\\.old)$", word, G_REGEX_RAW, 0) &&
               !strpbrk(word, "<>|;&");
    if (recording_is_at(word)) return true;
    g_autofree char *namesake = g_find_program_in_path(word);
    if (S_ISDIR(file.st_mode)) return !namesake;
    return !S_ISREG(file.st_mode) || !is_program(word);
}

static bool load_all(char *const *paths, GPtrArray *runs, GPtrArray *names, GError **error) {
    const bool many = g_strv_length((char **)paths) > 2;
    for (; *paths; paths++) {
        GPtrArray *loaded = many ? load_outlines(*paths, error) : load_runs(*paths, error);
        if (!loaded) return false;
        for (guint i = 0; i < loaded->len; i++)
            texts_add(names, loaded->len == 1 ? "%s" : "%s#%u", file_label(*paths), i + 1);
        g_ptr_array_extend_and_steal(runs, loaded);
    }
    return runs->len >= 2 || fail(error, "%s holds one run, and a diff needs two", (char *)names->pdata[0]);
}

Run *diff_files(char *const *paths, GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!load_all(paths, runs, names, error)) return NULL;
    if (runs->len > 2) return compare_fleet(runs, names, error);
    g_autoptr(Run) result = comparison_create(names->pdata[0], names->pdata[1]);
    return compare_runs(result, runs->pdata[0], runs->pdata[1], error) ? g_steal_pointer(&result) : NULL;
}

static int silence(void *context G_GNUC_UNUSED) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (dup2(nothing, stream) < 0) return errno;
    return 0;
}

/* Without a diagnosis the timings still stand, so a failure here is only a warning. */
static Run *examine_side(char *const *words, bool wanted, Run *result) {
    g_autoptr(GError) error = NULL;
    int status;
    g_autoptr(Run) run =
        wanted && !signals_interrupted()
            ? run_job_command(words, &(RunOptions){.runs_again = true, .setup = silence}, &status, &error)
            : NULL;
    if (run && status == 0) return g_steal_pointer(&run);
    if (wanted)
        texts_add(result->warnings, "'%s' was not diagnosed: %s.", words[2],
                  error ? error->message : "its extra run did not finish well");
    return run_create("diff");
}

/* The times are the timed runs', and the rest is the examined run's. Its clock is kept, so cycles follow the time. */
static Totals timed_figures(const Run *examined, const MedianTimes *timing) {
    Totals totals = totals_of(examined);
    const double hz = totals.cycles / totals_counted_s(&totals);
    totals.elapsed_s = timing->elapsed_s;
    totals.user_s = timing->user_s;
    totals.kernel_s = timing->kernel_s;
    totals.cpu_s = timing->user_s + timing->kernel_s > 0 ? timing->user_s + timing->kernel_s : NAN;
    totals.cycles = hz * totals_counted_s(&totals);
    return totals;
}

Run *diff_commands(char *const *commands, const DiffRequest *request, GError **error) {
    g_autoptr(Run) result = comparison_create(commands[0], commands[1]);
    result->comparison->higher_is_better = request->higher_is_better;
    char *words[2][4] = {{"sh", "-c", commands[0]}, {"sh", "-c", commands[1]}};
    const Variant sides[2] = {{words[0]}, {words[1]}};
    MedianTimes timings[2];
    if (!time_in_pairs(sides, &request->rules, result, timings, error)) return NULL;
    const bool undecided = !result->slower && fabs(log(result->comparison->ratio)) > log1p(SUGGESTIVE_GAP);
    if (undecided)
        texts_add(result->warnings, "The runs vary too much to tell. A longer --budget narrows the interval.");
    const bool diagnosed = (result->slower || undecided) && !request->time_only;
    g_autoptr(Run) a = examine_side(words[0], diagnosed, result);
    g_autoptr(Run) b = examine_side(words[1], diagnosed, result);
    Totals totals[2] = {timed_figures(a, &timings[0]), timed_figures(b, &timings[1])};
    /* A harness runs for a set time, so the slower side's totals are brought to the same amount of work. */
    totals_scale(&totals[1], result->comparison->ratio * totals[0].elapsed_s / totals[1].elapsed_s);
    compare_timed(result, &totals[0], &totals[1]);
    return g_steal_pointer(&result);
}
