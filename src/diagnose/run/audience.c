#include "diagnose/run/audience.h"

#include <string.h>

static bool has_own_lines(const Run *run) {
    FOR_EACH (const HotPath, path, run->hot_paths)
        if (path->where && path->where->file && !path->where->foreign) return true;
    return false;
}

static char *program_at(const Run *run, const Place *place) {
    FOR_EACH (const HotPath, path, run->hot_paths)
        if (place && place_equal(path->where, place)) return g_strdup(path->command);
    const ProcessUse *first = run->processes->len ? run->processes->pdata[0] : NULL;
    const bool alone = first && first->cpu_s > 0.9 * (run->profile->own_s + run->profile->kernel_s);
    if (alone) return g_strndup(first->command, strcspn(first->command, " "));
    return place && place->module ? g_path_get_basename(place->module) : NULL;
}

/* A cause with no `without_source` text has advice that holds for anyone. */
void fit_advice_to_user(Run *run) {
    const bool only_runs = run->hot_paths->len && !has_own_lines(run);
    FOR_EACH (Finding, finding, run->findings) {
        const char *advice = cause_text(finding->cause, "without_source");
        if (!advice || !(finding->where ? place_is_installed(finding->where) : only_runs)) continue;
        g_autofree char *program = program_at(run, finding->where);
        g_free(finding->advice);
        finding->advice = g_strdup_printf("this is inside %s, whose code is not yours to change. %s",
                                          program ?: "the program", advice);
        finding->gain_low = finding->gain_high = NAN;
    }
}
