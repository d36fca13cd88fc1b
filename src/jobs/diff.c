#include "jobs/diff.h"

#include "diagnose/diff/compare.h"
#include "diagnose/diff/fleet.h"
#include "jobs/load.h"
#include "linux/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
        FOR_EACH (const Run, run, loaded) {
            const char *label = run->counting ? run->counting->label : NULL;
            texts_add(names,
                      loaded->len == 1 ? "%s"
                      : label          ? "%s#%u (%s)"
                                       : "%s#%u",
                      file_label(*paths), run_index + 1, label);
        }
        g_ptr_array_extend_and_steal(runs, loaded);
    }
    return runs->len >= 2 || fail(error, "%s holds one run, and a diff needs two", (char *)names->pdata[0]);
}

Run *diff_files(char *const *paths, const DiffRequest *request, GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!load_all(paths, runs, names, error)) return NULL;
    if (runs->len > 2 && (request->rules.measure || !isnan(request->limit)))
        return fail(error, "--by and --fail-if-slower need exactly two runs, and these files hold %u", runs->len), NULL;
    if (runs->len > 2) return compare_fleet(runs, names, error);
    g_autoptr(Run) result = comparison_create(names->pdata[0], names->pdata[1]);
    result->comparison->measure = g_strdup(request->rules.measure);
    result->comparison->limit = request->limit;
    if (!compare_runs(result, runs->pdata[0], runs->pdata[1], error)) return NULL;
    if (!isnan(request->limit) && !result->comparison->gate)
        return fail(error, "--fail-if-slower needs exactly two timed runs"), NULL;
    return g_steal_pointer(&result);
}
