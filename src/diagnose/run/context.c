#include "diagnose/run/context.h"

static Attribution *append(Diagnosis *diagnosis, Attribution attribution) {
    g_array_append_val(diagnosis->attributions, attribution);
    return &g_array_index(diagnosis->attributions, Attribution, diagnosis->attributions->len - 1);
}

Attribution *attribute_site(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, const Site *site, double seconds,
                            Confidence confidence) {
    const Place *where = site ? site->where : loop ? loop->where : NULL;
    if (!(seconds > 0 && isfinite(seconds))) return NULL;
    return append(diagnosis, (Attribution){rule, seconds, confidence, where, loop, site});
}

Attribution *attribute_activity(Diagnosis *diagnosis, const Rule *rule, const ActivityUse *activity) {
    const Confidence confidence = activity->source == SOURCE_SAMPLED ? CONFIDENCE_SHOWN : CONFIDENCE_LIKELY;
    return append(diagnosis,
                  (Attribution){rule, fmax(activity->seconds, 0), confidence, activity->where, .activity = activity});
}

void attribute_activities(Diagnosis *diagnosis, const Rule *rule, ActivityKind kind) {
    FOR_EACH (const ActivityUse, activity, diagnosis->profile->activities)
        if (activity->kind == kind && activity->seconds > 0) attribute_activity(diagnosis, rule, activity);
}

Attribution *owner_of(const Diagnosis *diagnosis, const Place *place) {
    g_autofree char *key = place_key(place);
    const guint number = place ? GPOINTER_TO_UINT(g_hash_table_lookup(diagnosis->owners, key)) : 0;
    return number ? &g_array_index(diagnosis->attributions, Attribution, number - 1) : NULL;
}

void take_over(Diagnosis *diagnosis, const Attribution *attribution) {
    const size_t index = attribution - (const Attribution *)(void *)diagnosis->attributions->data;
    g_hash_table_insert(diagnosis->owners, place_key(attribution->path->where), GSIZE_TO_POINTER(index + 1));
}

/* Waiting for its turn to run a line is no part of that line's work. */
static double working_part(const Profile *profile, const HotPath *path) {
    double waiting_s = 0;
    FOR_EACH (const ActivityUse, use, profile->activities)
        if (use->kind == ACTIVITY_LOCKED_OUT && place_equal(use->where, path->where)) waiting_s += use->seconds;
    return fmax(1 - ratio(waiting_s, path->seconds), 0);
}

Attribution *attribute_path(Diagnosis *diagnosis, const Rule *rule, const HotPath *path, double seconds,
                            Confidence confidence) {
    if (!(seconds > 0) || !path->where || is_owned(diagnosis, path->where)) return NULL;
    const double own_s = seconds * (rule->level == IS_NEEDED ? working_part(diagnosis->profile, path) : 1);
    Attribution *attribution = append(diagnosis, (Attribution){rule, own_s, confidence, path->where, .path = path});
    if (seconds >= path->seconds / 2) take_over(diagnosis, attribution);
    return attribution;
}

bool add_to_owner(Diagnosis *diagnosis, const Place *place, double seconds) {
    Attribution *owner = owner_of(diagnosis, place);
    if (owner) owner->seconds += seconds;
    return owner;
}

static bool is_at(const Place *place, const HotPath *path) {
    const SourceLoop *loop = path->loop;
    const bool at_header =
        place && loop && loop->where && place->line == loop->line && g_strcmp0(place->file, loop->where->file) == 0;
    return place_equal(place, path->where) || at_header;
}

const Loop *traced_loop_of(const Diagnosis *diagnosis, const HotPath *path) {
    FOR_EACH (const Loop, loop, diagnosis->profile->loops) {
        bool fits = is_at(loop->where, path);
        FOR_EACH (const Site, site, loop->sites) fits |= is_at(site->where, path);
        if (fits && loop->seconds > thresholds.traced_part * path->seconds && !isnan(loop->trips)) return loop;
    }
    return NULL;
}

bool activity_is_call(const ActivityUse *activity, const char *names) {
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    return activity->name && g_strv_contains((const char *const *)words, activity->name);
}

void advise_in_language(Finding *finding, const char *key) {
    g_autofree char *particular = g_strconcat(key, ".", place_language(finding->where) ?: "", NULL);
    advise(finding, "%s", cause_text(finding->cause, particular) ?: cause_text(finding->cause, key));
}

double activity_seconds(const Profile *profile, ActivityKind kind) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, activity, profile->activities)
        seconds += activity->kind == kind ? activity->seconds : 0;
    return seconds;
}

double stalled_seconds(const Loop *loop) {
    return loop->cycles > 0 ? loop->traced_s * fmax(1 - loop->model.hazards / loop->cycles, 0) : loop->seconds;
}

void describe_pace(const Loop *loop, Finding *finding) {
    if (!(loop->cycles > loop->model.issue && loop->model.issue > 0) || isnan(loop->trips)) return;
    texts_add(finding->evidence, "An iteration of %.0f instructions takes %s cycles, where about %s would do.",
              loop->instructions, format_rounded(round(loop->cycles * 10) / 10).text,
              format_rounded(round(loop->model.issue * 10) / 10).text);
}

void name_settling_test(const Attribution *attribution, Finding *finding, const char *test) {
    if (attribution->confidence == CONFIDENCE_POSSIBLE) finding->settle = g_strdup(test);
}
