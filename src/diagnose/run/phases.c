#include "diagnose/run/phases.h"

#define MAIN_SHARE 0.3     /* of a bucket, for a cause to be its main one */
#define SHORTEST_PHASE 0.1 /* of the run */

enum { MOST_PHASES = 6 }; /* more is one mixed phase */

static double time_between(const GArray *timeline, guint first, guint end) {
    double seconds = 0;
    for (guint i = first; i < MIN(end, timeline->len); i++) seconds += g_array_index(timeline, double, i);
    return seconds;
}

static double claimed_between(const Attribution *attribution, guint first, guint end) {
    const GArray *timeline = attribution->activity ? attribution->activity->timeline
                             : attribution->loop   ? attribution->loop->timeline
                                                   : NULL;
    return timeline
               ? attribution->seconds * ratio(time_between(timeline, first, end), time_between(timeline, 0, G_MAXUINT))
               : 0;
}

static double all_time_between(const Profile *profile, guint first, guint end) {
    double seconds = 0;
    FOR_EACH (const Loop, loop, profile->loops) seconds += time_between(loop->timeline, first, end);
    FOR_EACH (const ActivityUse, activity, profile->activities) seconds += time_between(activity->timeline, first, end);
    return seconds;
}

/* The largest claim of the main cause in these buckets, or NULL. */
static const Attribution *main_claim(const Diagnosis *diagnosis, guint first, guint end, double *share) {
    const Attribution *main = NULL;
    const double all_s = all_time_between(diagnosis->profile, first, end);
    *share = MAIN_SHARE;
    for (const Rule *const *rule = rules; *rule; rule++) {
        const Attribution *largest = NULL;
        double sum = 0, most = 0;
        for (guint i = 0; i < diagnosis->attributions->len; i++) {
            const Attribution *attribution = &g_array_index(diagnosis->attributions, Attribution, i);
            const double seconds =
                attribution->rule == *rule && !attribution->owner ? claimed_between(attribution, first, end) : 0;
            sum += seconds;
            if (seconds > most) most = seconds, largest = attribution;
        }
        if (ratio(sum, all_s) > *share) *share = fmin(sum / all_s, 1), main = largest;
    }
    return main;
}

static const Rule *main_rule(const Diagnosis *diagnosis, guint first, guint end) {
    double share;
    const Attribution *attribution = main_claim(diagnosis, first, end, &share);
    return attribution ? attribution->rule : NULL;
}

/* A phase goes on until a stretch that is long enough has another main cause throughout. */
static guint end_of_phase(const Rule *const *causes, guint first, guint count, guint shortest) {
    const Rule *own = causes[MIN(first + shortest / 2, count - 1)];
    for (guint end = first + shortest; end + shortest <= count; end++) {
        guint same = 0;
        while (same < shortest && causes[end + same] == causes[end]) same++;
        if (same == shortest && causes[end] != own) return end;
    }
    return count;
}

static void add_phase(const Diagnosis *diagnosis, guint first, guint end, Profile *profile) {
    double share;
    const Attribution *attribution = main_claim(diagnosis, first, end, &share);
    const char *cause = attribution ? attribution->rule->cause : NULL;
    Phase *phase = profile->phases->len ? profile->phases->pdata[profile->phases->len - 1] : NULL;
    if (!phase || g_strcmp0(phase->cause, cause) != 0) {
        phase = schema_append(profile->phases, &phase_schema);
        phase->start_s = profile->start_s + first * profile->bucket_s;
        phase->cause = g_strdup(cause);
        phase->share = attribution ? share : NAN;
        phase->where = attribution ? schema_copy(&place_schema, attribution->where) : NULL;
    }
    phase->end_s = profile->start_s + fmin(end * profile->bucket_s, profile->window_s);
}

static bool has_two_causes(const GPtrArray *phases) {
    const char *first = NULL;
    FOR_EACH (const Phase, phase, phases) {
        if (first && phase->cause && !g_str_equal(first, phase->cause)) return true;
        first = first ?: phase->cause;
    }
    return false;
}

void find_phases(const Diagnosis *diagnosis, Profile *profile) {
    const guint count = fmin(ceil(ratio(profile->window_s, profile->bucket_s)), TIMELINE_BUCKETS);
    const guint shortest = fmax(ceil(SHORTEST_PHASE * count), 2);
    const Rule *causes[TIMELINE_BUCKETS] = {0};
    for (guint i = 0; i < count; i++) causes[i] = main_rule(diagnosis, i, i + 1);
    for (guint first = 0, end; first < count; first = end) {
        end = end_of_phase(causes, first, count, shortest);
        add_phase(diagnosis, first, end, profile);
    }
    if (!has_two_causes(profile->phases) || profile->phases->len > MOST_PHASES)
        g_ptr_array_set_size(profile->phases, 0);
}
