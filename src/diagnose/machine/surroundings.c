#include "diagnose/machine/surroundings.h"

#include "base/units.h"
#include "diagnose/machine/settings.h"
#include "model/time_base.h"

#define POLLING_SHARE 0.05
#define OTHER_LOAD_CPUS 0.5
#define OTHER_LOAD_SHARE 0.25
#define NOTABLE_SLOWDOWN 0.2 /* of the time */
#define SWAPPED_PAGES_A_SECOND 100

G_GNUC_PRINTF(2, 3) static void warn(Run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(run->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(run->warnings, g_steal_pointer(&text));
}

/* With every CPU busy nothing polls, whatever the settings say. */
static bool warn_of_polling(Run *run) {
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(finding_schema.destroy);
    const Finding *polling = find_polling_siblings(run->machine, findings);
    if (!polling || run->machine->during.polling_share < POLLING_SHARE) return false;
    warn(run, "%s, which can halve a program's IPC. %s `cpuwhy check` gives the fix.", polling->title,
         (const char *)polling->evidence->pdata[0]);
    return true;
}

/* The time that a busy sibling thread could have added to the hot loops: it takes up to half of the issue slots, which
 * costs nothing to a loop that waits for something else. */
static double sibling_seconds(const Profile *profile) {
    double seconds = 0;
    FOR_EACH (const Loop, loop, profile->loops) {
        const double shared = loop->cycles > 0 ? fmin(loop->cycles, 2 * loop->model.issue) : 0;
        seconds += loop->seconds * ratio(fmax(shared - loop->model.mispredicts, 0), fmax(loop->cycles, 0));
    }
    return seconds;
}

/* Whether so much time would rank with the first finding. */
static bool changes_answer(const Run *run, double seconds) {
    const Finding *first = run->findings->len ? run->findings->pdata[0] : NULL;
    return seconds >= judged_seconds(run) * fmax(NOTABLE_SLOWDOWN, first ? first->share : 0);
}

static void warn_of_siblings(Run *run) {
    const During *during = &run->machine->during;
    if (warn_of_polling(run)) return;
    const Profile *profile = run->profile;
    const bool busy = during->sibling_busy_share >= BUSY_SIBLING_SHARE;
    if (profile &&
        !changes_answer(run, busy ? profile->own_s * during->sibling_busy_share / 2 : sibling_seconds(profile)))
        return;
    if (busy)
        warn(run, "Other work kept the sibling threads of the program's cores busy for %.0f%% of the run.",
             100 * during->sibling_busy_share);
    else if (!machine_has_smt(run->machine) && core_is_shared(run->machine, during->nops_per_cycle))
        warn(run,
             "Before and after the run this core issued only %.1f of its %d instructions a cycle: the host "
             "probably runs other work on its sibling thread.",
             during->nops_per_cycle, (int)run->machine->issue_width);
}

void warn_of_surroundings(Run *run) {
    if (!run->machine || run->machine->during.seconds < SHORTEST_RUN_S) return;
    const During *during = &run->machine->during;
    warn_of_siblings(run);
    const bool delayed = !run->profile || run->profile->ready_s >= NOTABLE_SHARE * judged_seconds(run);
    if (delayed && during->other_cpus >= fmax(OTHER_LOAD_CPUS, OTHER_LOAD_SHARE * run->machine->allowed_threads))
        warn(run, "Other work kept %.1f of the %d CPUs busy during the run.", during->other_cpus,
             (int)run->machine->allowed_threads);
    if (during->thermal_throttles > 0) warn(run, "The CPU overheated during the run, and lowered its clock.");
    if (during->swapped_pages > SWAPPED_PAGES_A_SECOND * during->seconds)
        warn(run, "The machine swapped %s pages during the run.", format_count(during->swapped_pages).text);
}
