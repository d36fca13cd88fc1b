#include "diagnose/run/diagnose.h"

#include "diagnose/counts/candidates.h"
#include "diagnose/counts/confirm.h"
#include "diagnose/machine/surroundings.h"
#include "diagnose/run/audience.h"
#include "diagnose/run/confidence.h"
#include "diagnose/run/context.h"
#include "diagnose/run/invariants.h"
#include "diagnose/run/phases.h"
#include "diagnose/run/rates.h"
#include "diagnose/run/remarks.h"
#include "diagnose/run/stalls/counterfactual.h"

enum { MAX_PLACES = 8, LAST_ORDER = 10 };

static Attribution *attribution_at(const Diagnosis *diagnosis, guint index) {
    return &g_array_index(diagnosis->attributions, Attribution, index);
}

static void judge_loop(Diagnosis *diagnosis, Loop *loop) {
    const guint first = diagnosis->attributions->len;
    for (const Rule *const *rule = rules; *rule; rule++)
        if ((*rule)->attribute_loop) (*rule)->attribute_loop(diagnosis, loop);
    double left_s = loop->traced_s;
    for (guint i = first; i < diagnosis->attributions->len; i++) left_s -= attribution_at(diagnosis, i)->seconds;
    loop->with_misses = loop->model.issue > 0 ? attribute_stalls(diagnosis, loop, fmax(left_s, 0)) : NAN;
}

typedef struct {
    double seconds;
    const Attribution *largest;
} Total;

static int costlier_first(const void *a, const void *b) {
    return larger_first(((const Total *)a)->seconds, ((const Total *)b)->seconds);
}

/* The rule's claims, added up by place. */
static GArray *gather(const Diagnosis *diagnosis, const Rule *rule) {
    GArray *totals = g_array_new(false, true, sizeof(Total));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < diagnosis->attributions->len; i++) {
        const Attribution *attribution = attribution_at(diagnosis, i);
        if (attribution->rule != rule || attribution->owner) continue;
        char *key = place_key(attribution->where);
        const guint number =
            GPOINTER_TO_UINT(g_hash_table_lookup(known, key)) ?: g_array_set_size(totals, totals->len + 1)->len;
        g_hash_table_insert(known, key, GUINT_TO_POINTER(number));
        Total *total = &g_array_index(totals, Total, number - 1);
        total->seconds += attribution->seconds;
        if (!total->largest || attribution->seconds > total->largest->seconds) total->largest = attribution;
    }
    g_array_sort(totals, costlier_first);
    return totals;
}

static void list_places(const Diagnosis *diagnosis, const GArray *totals, Finding *finding) {
    const Total *total = (const Total *)totals->data;
    if (total->seconds > 0.9 * finding->share * diagnosis->total_s) return;
    for (guint i = 0; i < MIN(totals->len, MAX_PLACES) && total[i].seconds >= 0.005 * diagnosis->total_s; i++) {
        Contribution *part = schema_append(finding->places, &contribution_schema);
        part->share = total[i].seconds / diagnosis->total_s;
        part->where = schema_copy(&place_schema, total[i].largest->where);
    }
}

static double seconds_of(const Diagnosis *diagnosis, const Rule *rule, const Rule *owner) {
    double seconds = 0;
    for (guint i = 0; i < diagnosis->attributions->len; i++) {
        const Attribution *attribution = attribution_at(diagnosis, i);
        seconds += attribution->rule == rule && attribution->owner == owner ? attribution->seconds : 0;
    }
    return seconds;
}

static bool is_about_data(const Rule *rule) {
    static const char *const causes[] = {"page-faults",    "tlb-miss",         "sparse-access",
                                         "memory-latency", "memory-bandwidth", NULL};
    return g_strv_contains(causes, rule->cause);
}

/* Smaller or denser data has fewer faults and fewer misses of each kind, so one fix may cure them all. */
static double cured_with(const Diagnosis *diagnosis, const Rule *rule) {
    if (!is_about_data(rule)) return 0;
    double seconds = 0;
    for (const Rule *const *other = rules; *other; other++)
        seconds += *other != rule && is_about_data(*other) ? seconds_of(diagnosis, *other, NULL) : 0;
    return seconds / diagnosis->total_s;
}

/* A fix may do away with all the time of the lines that it is at, with what was not sampled and their part of any
 * queueing for a CPU. That says nothing where other threads ran meanwhile; nor of waits and needless work, whose fix
 * changes what the callers and callees do too. */
static double bound_on_gain(const Diagnosis *diagnosis, const Rule *rule, const GArray *totals, double share) {
    const Profile *profile = diagnosis->profile;
    const Attribution *largest = g_array_index(totals, Total, 0).largest;
    double seconds = 0;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        bool affected = largest->loop && traced_loop_of(diagnosis, path) == largest->loop;
        for (guint i = 0; i < totals->len && !affected; i++)
            affected = place_equal(g_array_index(totals, Total, i).largest->where, path->where);
        seconds += affected ? path->seconds : 0;
    }
    const double most = rule->level == IS_PARALLEL
                            ? share
                            : fmax(fmax(share, seconds / diagnosis->total_s),
                                   largest->loop ? largest->loop->seconds / diagnosis->total_s : 0);
    const double beside_s = fmax(profile->parallel_s, activity_seconds(profile, ACTIVITY_LOCKED_OUT));
    const bool is_sum_of_threads = beside_s > NOTABLE_SHARE * profile->window_s && rule->level != IS_PARALLEL;
    const double queued =
        g_str_equal(rule->cause, "cpu-starved") ? 0 : starvation_of(diagnosis->run).total_s / diagnosis->total_s;
    const bool reaches_further =
        rule->level == IS_RUNNING || rule->level == IS_NEEDED || g_str_equal(rule->cause, "waiting");
    const double unseen = fmax(profile->unseen_s, 0) / diagnosis->total_s;
    const double rest = 1 - (most + cured_with(diagnosis, rule) + unseen) / (1 - queued) - thresholds.bound_margin;
    return rest > thresholds.least_rest && !is_sum_of_threads && !reaches_further ? 1 / rest : NAN;
}

static void name_consequences(const Diagnosis *diagnosis, const Rule *owner, Finding *finding) {
    for (const Rule *const *rule = rules; *rule && owner->level; rule++) {
        const double share = fmin(seconds_of(diagnosis, *rule, owner) / diagnosis->total_s, 1);
        if (share < NOTABLE_SHARE || cause_is(owner->cause, (*rule)->cause)) continue;
        texts_add(finding->evidence, "A lesser cause at the same place: %s, %.0f%% of the time.",
                  cause_title((*rule)->cause), 100 * share);
    }
}

/* Skid can put all of a small loop's samples on another of its lines than the one that is blamed. */
static const Attribution *owner_above(const Diagnosis *diagnosis, const Attribution *lesser) {
    const Attribution *owner = owner_of(diagnosis, lesser->where);
    if (owner || !lesser->loop) return owner;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (path->seconds > lesser->loop->seconds / 2 && is_owned(diagnosis, path->where) &&
            traced_loop_of(diagnosis, path) == lesser->loop)
            return owner_of(diagnosis, path->where);
    return owner_of(diagnosis, lesser->loop->where);
}

static void absorb_consequences(Diagnosis *diagnosis) {
    for (const Rule *const *rule = rules; *rule; rule++) {
        if (!(*rule)->level || seconds_of(diagnosis, *rule, NULL) < NOTABLE_SHARE * diagnosis->total_s) continue;
        for (guint i = 0; i < diagnosis->attributions->len; i++) {
            Attribution *other = attribution_at(diagnosis, i);
            const Attribution *owner = owner_above(diagnosis, other);
            if (other->rule->level || other->owner) continue;
            if ((owner && owner->rule == *rule) || ((*rule)->absorbs && (*rule)->absorbs(other))) other->owner = *rule;
        }
    }
}

static bool is_lesser_at(const Attribution *other, const HotPath *path) {
    return !other->rule->level && !other->owner && place_equal(other->where, path->where);
}

static void limit_lesser_at(Diagnosis *diagnosis, const HotPath *path, double most_s) {
    double lesser_s = 0;
    for (guint i = 0; i < diagnosis->attributions->len; i++)
        if (is_lesser_at(attribution_at(diagnosis, i), path)) lesser_s += attribution_at(diagnosis, i)->seconds;
    for (guint i = 0; lesser_s > most_s && i < diagnosis->attributions->len; i++)
        if (is_lesser_at(attribution_at(diagnosis, i), path))
            attribution_at(diagnosis, i)->seconds *= most_s / lesser_s;
}

/* Needless work that is only part of a line has its own allocations and stalls. The lowest level keeps the rest. */
static void yield_parts_of_lines(Diagnosis *diagnosis) {
    for (guint i = 0; i < diagnosis->attributions->len; i++) {
        const Attribution *part = attribution_at(diagnosis, i);
        if (part->path && part->rule->level == IS_NEEDED && !is_owned(diagnosis, part->path->where))
            limit_lesser_at(diagnosis, part->path, fmax(part->path->seconds - part->seconds, 0));
    }
}

static void add_finding(const Diagnosis *diagnosis, const Rule *rule, Run *run) {
    g_autoptr(GArray) totals = gather(diagnosis, rule);
    double seconds = 0;
    for (guint i = 0; i < totals->len; i++) seconds += g_array_index(totals, Total, i).seconds;
    const double share = fmin(seconds / diagnosis->total_s, 1);
    if (!(share >= thresholds.least_share)) return;
    const Attribution *largest = g_array_index(totals, Total, 0).largest;
    for (guint i = 1; largest->secondary && i < totals->len; i++) largest = g_array_index(totals, Total, i).largest;
    Finding *finding = finding_add(run->findings, rule->cause, share, largest->confidence);
    finding->source = largest->activity ? largest->activity->source : largest->path ? SOURCE_SAMPLED : SOURCE_ESTIMATED;
    finding->where = schema_copy(&place_schema, largest->where);
    finding->gain_high = bound_on_gain(diagnosis, rule, totals, share);
    list_places(diagnosis, totals, finding);
    const Place *library = largest->site ? largest->site->library : NULL;
    g_autofree char *label = library && !place_equal(library, largest->where) ? place_label(library) : NULL;
    if (label) texts_add(finding->evidence, "The instruction itself is in code that is called from there: %s.", label);
    rule->explain(diagnosis, largest, finding);
    name_consequences(diagnosis, rule, finding);
    weigh_evidence(diagnosis, largest, finding);
    if (!keeps_invariants(diagnosis, largest, finding)) drop_finding(run, finding);
}

/* A hypervisor may hide the size of the TLB, or understate it. The measurement is good to a factor of two. */
static Geometry geometry_in_use(const Run *run) {
    Geometry geometry = geometry_of(run->machine);
    const double measured = run->profile->costs->tlb_entries;
    const bool told = run->machine && run->machine->stlb_entries > 0;
    if (measured > (told ? 2 * geometry.tlb_entries : 0)) geometry.tlb_entries = measured;
    return geometry;
}

static void find_causes(Run *run) {
    g_autoptr(GArray) attributions = g_array_new(false, false, sizeof(Attribution));
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Profile *profile = run->profile;
    if (!profile->costs) profile->costs = costs_for(run->machine);
    Diagnosis diagnosis = {.run = run,
                           .profile = profile,
                           .costs = profile->costs,
                           .geometry = geometry_in_use(run),
                           .clock_hz = profile->clock_hz > 0 ? profile->clock_hz : USUAL_HZ,
                           .in_vm = run->machine && run->machine->hypervisor,
                           .total_s = judged_seconds(run),
                           .attributions = attributions,
                           .owners = owners};
    FOR_EACH (Loop, loop, profile->loops) judge_loop(&diagnosis, loop);
    for (int order = 0; order <= LAST_ORDER; order++)
        for (const Rule *const *rule = rules; *rule; rule++)
            if ((*rule)->attribute_run && (*rule)->order == order) (*rule)->attribute_run(&diagnosis);
    absorb_consequences(&diagnosis);
    yield_parts_of_lines(&diagnosis);
    for (const Rule *const *rule = rules; *rule; rule++) add_finding(&diagnosis, *rule, run);
    candidates_rank(run->findings);
    drop_excess_shares(run);
    find_phases(&diagnosis, profile);
    simulate_last_level(&diagnosis, run);
}

void diagnose(Run *run) {
    Profile *profile = run->profile;
    GPtrArray *const conclusions[] = {run->findings, run->warnings, profile->phases, profile->observations};
    for (size_t i = 0; i < G_N_ELEMENTS(conclusions); i++) g_ptr_array_set_size(conclusions[i], 0);
    estimate_ipc(run);
    warn_of_gaps(run);
    FOR_EACH (HotPath, path, run->hot_paths) path->share = fmin(ratio(path->seconds, judged_seconds(run)), 1);
    FOR_EACH (HotPath, path, run->runtime_work) path->share = fmin(ratio(path->seconds, judged_seconds(run)), 1);
    if (is_too_short(run) || is_idle(run)) return;
    find_causes(run);
    confirm_by_counters(run);
    fit_advice_to_user(run);
    observe_program(run);
    warn_of_surroundings(run);
}
