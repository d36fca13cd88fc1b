/* Finds where the time grew. Code is matched by name, since addresses and line numbers move between builds. */
#include "base/patterns.h"
#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/gap.h"
#include "diagnose/run/idioms.h"
#include "model/overview.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SHIFTS = 20 };
#define SMALLEST_SHIFT 0.02 /* of the slower side's time */
#define MOSTLY_OPEN 0.5

static const char *base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The compiler's clones, such as f.constprop.0 and f.cold, are all f. */
static char *function_key(const Place *place) {
    const GRegex *clone = pattern_compiled("\\.(constprop|isra|part|cold|lto_priv|llvm)\\b.*");
    if (!place->function) return g_strdup(base_name(place->module ?: ""));
    return g_regex_replace_literal(clone, place->function, -1, 0, "", 0, NULL);
}

static char *line_key(const Place *place) {
    g_autofree char *function = function_key(place);
    if (place->text) return g_strjoin("\n", function, place->text, NULL);
    return g_strdup_printf("%s\n%s:%" PRId64, function, base_name(place->file ?: ""), place->line);
}

/* From the examined run's seconds to those of the figures, which may be of other, timed runs. */
static double scale_of(const Totals *side) {
    const Profile *profile = side->run->profile;
    const double scale = side->cpu_s / (profile->own_s + profile->kernel_s + profile->unseen_s);
    return isfinite(scale) ? scale : 1;
}

/* In seconds or, between recordings of a counter, in its events. */
static double whole_of(const Gap *gap, const Totals *side) {
    return gap->by_events ? side->run->report->main_period : side->cpu_s;
}

static double amount_of(const Gap *gap, const Totals *side, const HotPlace *hot) {
    return gap->by_events ? hot->period : hot->seconds * scale_of(side);
}

static double amount_per_sample(const Gap *gap, const Totals *side) {
    if (side->run->report) return whole_of(gap, side) / side->run->report->effective_samples;
    const Profile *profile = side->run->profile;
    const SampledEvent *event = profile->events->len ? profile->events->pdata[0] : NULL;
    return event && event->samples > 0 ? (profile->own_s + profile->kernel_s) * scale_of(side) / event->samples : NAN;
}

/* What one side cannot tell, so that the other's knowing it would pass for a change. */
typedef struct {
    GHashTable *nameless; /* modules, without their directories, in which either side has no names */
    GHashTable *texts[2]; /* for each side, its source files, and whether their text was at hand */
} Blindness;

static void note_blindness(const Profile *profile, GHashTable *nameless, GHashTable *texts) {
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const HotPlace, hot, profile->functions)
        if (hot->where && hot->where->function && !g_str_has_suffix(hot->where->function, "@plt"))
            g_hash_table_add(named, (void *)base_name(hot->where->module ?: ""));
    FOR_EACH (const HotPlace, hot, profile->functions)
        if (hot->where && hot->where->module && !g_hash_table_contains(named, base_name(hot->where->module)))
            g_hash_table_add(nameless, (void *)base_name(hot->where->module));
    FOR_EACH (const HotPlace, hot, profile->lines)
        if (hot->where && hot->where->file && !g_hash_table_lookup(texts, base_name(hot->where->file)))
            g_hash_table_insert(texts, (void *)base_name(hot->where->file), hot->where->text);
}

/* A source that was edited after one side's build has no text there, and its lines may have moved. */
static bool has_counterpart(const Blindness *blindness, const Place *line) {
    if (!line->file || !g_hash_table_size(blindness->texts[0]) || !g_hash_table_size(blindness->texts[1])) return false;
    void *ours = NULL, *theirs = NULL;
    return !g_hash_table_lookup_extended(blindness->texts[0], base_name(line->file), NULL, &ours) ||
           !g_hash_table_lookup_extended(blindness->texts[1], base_name(line->file), NULL, &theirs) || !ours == !theirs;
}

static void add_side(const Gap *gap, const Totals *side, const Blindness *blindness, bool lines, GHashTable *by_key,
                     GPtrArray *shifts) {
    FOR_EACH (const HotPlace, hot, lines ? side->run->profile->lines : side->run->profile->functions) {
        if (!hot->where || (lines && !has_counterpart(blindness, hot->where))) continue;
        const Place in_module = {.module = hot->where->module, .line = UNKNOWN};
        const bool by_module = !lines && g_hash_table_contains(blindness->nameless, base_name(in_module.module ?: ""));
        const Place *where = by_module ? &in_module : hot->where;
        char *key = lines ? line_key(where) : function_key(where);
        Shift *shift = g_hash_table_lookup(by_key, key) ?: schema_append(shifts, &shift_schema);
        g_hash_table_insert(by_key, key, shift);
        if (!shift->where) shift->where = schema_copy(&place_schema, where);
        *(side == gap->a ? &shift->a_s : &shift->b_s) += amount_of(gap, side, hot);
    }
}

static double growth_of(const Gap *gap, const Shift *shift) {
    return gap->slow == gap->a ? shift->a_s - shift->b_s : shift->b_s - shift->a_s;
}

static int most_grown_first(const void *a, const void *b, void *gap) {
    return larger_first(growth_of(gap, *(Shift *const *)a), growth_of(gap, *(Shift *const *)b));
}

/* A count of samples varies by its square root. */
static void find_shifts(const Gap *gap, const Blindness *blindness, bool lines, GPtrArray *shifts) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_side(gap, gap->slow, blindness, lines, by_key, shifts);
    add_side(gap, gap->fast, blindness, lines, by_key, shifts);
    for (guint i = shifts->len; i-- > 0;) {
        Shift *shift = shifts->pdata[i];
        shift->error_s =
            1.96 * sqrt(shift->a_s * amount_per_sample(gap, gap->a) + shift->b_s * amount_per_sample(gap, gap->b));
        const double change = fabs(shift->b_s - shift->a_s);
        if (!(change > shift->error_s) || change < SMALLEST_SHIFT * whole_of(gap, gap->slow))
            g_ptr_array_remove_index_fast(shifts, i);
    }
    g_ptr_array_sort_with_data(shifts, most_grown_first, (void *)gap);
    g_ptr_array_set_size(shifts, MIN((int)shifts->len, MOST_SHIFTS));
    FOR_EACH (Shift, shift, shifts)
        if (gap->by_events) *shift = (Shift){shift->where, NAN, NAN, NAN, shift->a_s, shift->b_s, shift->error_s};
}

void gap_find_shifts(const Gap *gap) {
    if (!gap->a->run->profile || !gap->b->run->profile) return;
    g_autoptr(GHashTable) nameless = g_hash_table_new(g_str_hash, g_str_equal),
                          a_texts = g_hash_table_new(g_str_hash, g_str_equal),
                          b_texts = g_hash_table_new(g_str_hash, g_str_equal);
    note_blindness(gap->a->run->profile, nameless, a_texts);
    note_blindness(gap->b->run->profile, nameless, b_texts);
    const Blindness blindness = {nameless, {a_texts, b_texts}};
    find_shifts(gap, &blindness, false, gap->result->comparison->functions);
    find_shifts(gap, &blindness, true, gap->result->comparison->lines);
}

static double seconds_at(const Run *run, double run_s, const Place *place, char *(*key_of)(const Place *)) {
    g_autofree char *key = key_of(place);
    double share = 0;
    FOR_EACH (const HotPath, path, run->hot_paths) {
        g_autofree char *other = path->where ? key_of(path->where) : NULL;
        share += g_strcmp0(other, key) == 0 ? fmax(path->share, 0) : 0;
    }
    return share * run_s;
}

static double extra_seconds(const Gap *gap, const Place *place, char *(*key_of)(const Place *)) {
    return seconds_at(gap->slow->run, gap->slow_time, place, key_of) -
           seconds_at(gap->fast->run, gap->fast_time, place, key_of);
}

/* A finding may name the loop around its hot line, or the line that leads there. */
static const HotPath *path_of(const Run *run, const Place *place) {
    FOR_EACH (const HotPath, path, run->hot_paths)
        if (path->where && (place_equal(path->where, place) || place_equal(path->caller, place) ||
                            (path->loop && place_equal(path->loop->where, place))))
            return path;
    return NULL;
}

static char *describe_work(const HotPath *path, const char *cause) {
    double seconds;
    const char *idiom = idiom_of(path, cause, &seconds);
    if (idiom)
        return g_strconcat(", which ", idiom_text(idiom, "does"), path->loop ? " each time round a loop" : "", NULL);
    if (path->call && path->waiting_s > path->seconds / 2) return g_strconcat(", waiting in ", path->call, NULL);
    return path->under ? g_strconcat(", which calls ", path->under, NULL) : g_strdup("");
}

/* A line that was edited has no counterpart, so it is held to what its whole function gained. */
void gap_describe_line(const Gap *gap, Finding *finding) {
    const HotPath *path =
        finding->where && gap->fast->run->hot_paths->len ? path_of(gap->slow->run, finding->where) : NULL;
    if (!path || !gap->shown) return;
    const double extra_s =
        fmin(extra_seconds(gap, path->where, line_key), extra_seconds(gap, path->where, function_key));
    if (!(extra_s >= WORTH_NAMING * (gap->slow_time - gap->fast_time))) return;
    g_autofree char *label = place_label(path->where), *work = describe_work(path, finding->cause);
    g_ptr_array_insert(finding->evidence, 0,
                       g_strdup_printf("%s spends %s more in %s%s.", gap_side(gap, gap->slow),
                                       format_seconds(extra_s).text, label, work));
}

/* With no counters, more time in the same code is either more work or a slower core. */
static void list_uncounted(const Gap *gap) {
    const double share = fmin(gap->shares[ASPECT_WORK], gap_left(gap));
    if (gap->isolated[ASPECT_WORK] || share < MOSTLY_OPEN || !gap_was_examined(gap->slow)) return;
    const bool same_command = gap->a->run->command->len && gap->a->run->command->len == gap->b->run->command->len &&
                              g_str_equal(gap->a->run->command->pdata[0], gap->b->run->command->pdata[0]);
    const bool maybe_the_core =
        same_command && !gap->same_machine && gap->slow_time < MOST_SMT_SLOWING * gap->fast_time;
    g_autofree char *seen = g_strdup_printf(
        "%s spends %s in its own code against %s, and no stall was found that pays for that.", gap_side(gap, gap->slow),
        format_seconds(gap->slow->user_s).text, format_seconds(gap->fast->user_s).text);
    candidates_add(gap->result->findings, gap->slow->run,
                   maybe_the_core ? (const char *[]){"more-instructions", "smt-contention", "frequency", NULL}
                                  : (const char *[]){"more-instructions", NULL},
                   share, seen);
}

void explain_by_profiles(const Gap *gap) {
    const Comparison *comparison = gap->result->comparison;
    gap_find_shifts(gap);
    list_uncounted(gap);
    Finding *work = finding_find(gap->result->findings, "more-instructions");
    const Shift *most = comparison->functions->len ? comparison->functions->pdata[0] : NULL;
    if (!work || work->where || !most || growth_of(gap, most) <= 0) return;
    const Shift *line = comparison->lines->len ? comparison->lines->pdata[0] : NULL;
    work->where =
        schema_copy(&place_schema, (line && growth_of(gap, line) > growth_of(gap, most) / 2 ? line : most)->where);
    gap_describe_line(gap, work);
}
