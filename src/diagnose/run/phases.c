#include "diagnose/run/phases.h"

#define MAIN_SHARE 0.3     /* of a bucket, for a cause to be its main one */
#define SHORTEST_PHASE 0.1 /* of the run */

enum { MOST_PHASES = 6 }; /* more is one mixed phase */

static double time_between(const GArray *timeline, guint first, guint end) {
    double seconds = 0;
    for (guint i = first; i < MIN(end, timeline->len); i++) seconds += g_array_index(timeline, double, i);
    return seconds;
}

static double claimed_between(const Claim *claim, guint first, guint end) {
    const GArray *timeline = claim->activity ? claim->activity->timeline : claim->loop ? claim->loop->timeline : NULL;
    return timeline ? claim->seconds * ratio(time_between(timeline, first, end), time_between(timeline, 0, G_MAXUINT))
                    : 0;
}

static double all_time_between(const Profile *profile, guint first, guint end) {
    double seconds = 0;
    FOR_EACH (const Loop, loop, profile->loops) seconds += time_between(loop->timeline, first, end);
    FOR_EACH (const ActivityUse, activity, profile->activities) seconds += time_between(activity->timeline, first, end);
    return seconds;
}

/* The largest claim of the main cause in these buckets, or NULL. */
static const Claim *main_claim(const Inquiry *inquiry, guint first, guint end, double *share) {
    const Claim *main = NULL;
    const double all_s = all_time_between(inquiry->profile, first, end);
    *share = MAIN_SHARE;
    for (const Rule *const *rule = rules; *rule; rule++) {
        const Claim *largest = NULL;
        double sum = 0, most = 0;
        for (guint i = 0; i < inquiry->claims->len; i++) {
            const Claim *claim = &g_array_index(inquiry->claims, Claim, i);
            const double seconds = claim->rule == *rule ? claimed_between(claim, first, end) : 0;
            sum += seconds;
            if (seconds > most) most = seconds, largest = claim;
        }
        if (ratio(sum, all_s) > *share) *share = fmin(sum / all_s, 1), main = largest;
    }
    return main;
}

static const Rule *main_rule(const Inquiry *inquiry, guint first, guint end) {
    double share;
    const Claim *claim = main_claim(inquiry, first, end, &share);
    return claim ? claim->rule : NULL;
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

static void add_phase(const Inquiry *inquiry, guint first, guint end, Profile *profile) {
    double share;
    const Claim *claim = main_claim(inquiry, first, end, &share);
    const char *cause = claim ? claim->rule->cause : NULL;
    Phase *phase = profile->phases->len ? profile->phases->pdata[profile->phases->len - 1] : NULL;
    if (!phase || g_strcmp0(phase->cause, cause) != 0) {
        phase = record_append(profile->phases, &phase_schema);
        phase->start_s = profile->start_s + first * profile->bucket_s;
        phase->cause = g_strdup(cause);
        phase->share = claim ? share : NAN;
        phase->where = claim ? record_copy(&place_schema, claim->where) : NULL;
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

void find_phases(const Inquiry *inquiry, Profile *profile) {
    const guint count = fmin(ceil(ratio(profile->window_s, profile->bucket_s)), TIMELINE_BUCKETS);
    const guint shortest = fmax(ceil(SHORTEST_PHASE * count), 2);
    const Rule *causes[TIMELINE_BUCKETS] = {0};
    for (guint i = 0; i < count; i++) causes[i] = main_rule(inquiry, i, i + 1);
    for (guint first = 0, end; first < count; first = end) {
        end = end_of_phase(causes, first, count, shortest);
        add_phase(inquiry, first, end, profile);
    }
    if (!has_two_causes(profile->phases) || profile->phases->len > MOST_PHASES)
        g_ptr_array_set_size(profile->phases, 0);
}
