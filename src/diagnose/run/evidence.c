#include "diagnose/run/evidence.h"

#include "diagnose/run/context.h"
#include "model/time_base.h"

static bool needs_replays(const char *cause) {
    for (const Rule *const *rule = rules; *rule; rule++)
        if (g_str_equal((*rule)->cause, cause)) return !(*rule)->attribute_run;
    return false;
}

static bool needs_samples(const char *cause) {
    return !g_str_equal(cause, "waiting") && !g_str_equal(cause, "cpu-starved");
}

/* What was not seen matters only if it is enough time to fail the gate. */
static char *lack_for(const Run *run, const char *cause) {
    const Profile *profile = run->profile;
    const double notable_s = NOTABLE_SHARE * judged_seconds(run);
    if (needs_samples(cause) && profile->unseen_s > fmax(notable_s, profile->own_s / 2))
        return g_strdup_printf("most of the CPU time was not sampled (%s)", profile->no_stop ?: profile->no_perf ?: "it could not be followed");
    if (needs_replays(cause) && !profile->replays && profile->own_s > notable_s)
        return g_strdup_printf("%s needs instruction traces, and none could be made (%s)", cause,
                               profile->no_replay ?: "no compiled code ran for long enough");
    return NULL;
}

char *lack_of_evidence(const Run *run, const char *causes) {
    if (run->profile->focus && !(judged_seconds(run) > 0)) return g_strdup("no time was seen in the --focus function");
    if (is_idle(run)) return g_strdup("the program was idle");
    if (is_too_short(run)) return g_strdup("the run was too short");
    g_auto(GStrv) named = g_strsplit(causes, ",", -1);
    char *lack = NULL;
    for (char **cause = named; *cause && !lack; cause++) lack = **cause ? lack_for(run, *cause) : NULL;
    return lack;
}
