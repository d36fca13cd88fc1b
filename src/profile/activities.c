/* Time in the allocator, in the kernel and off the CPU, by the line that asked for it. */
#include "profile/activity_time.h"
#include "symbols/tail_calls.h"

#define FAULT_S 1e-6 /* a minor fault takes from half to twice this, with clearing its page */

enum { MAX_CHORES_NAMED = 2000, MAX_ACTIVITIES = 120 };

/* With no samples of the kernel, its time is split by the count of faults, and then by how often each line was seen. */
static void share_out_kernel_time(Ledger *ledger, const Profile *profile) {
    double fault_sightings = 0, call_sightings = 0;
    FOR_EACH_VALUE (const Chore, chore, ledger->chores)
        *(chore->kind == ACTIVITY_FAULTING ? &fault_sightings : &call_sightings) += chore->sightings;
    const double moved_bytes = fmax(profile->read_bytes + profile->written_bytes, 0);
    const bool makes_calls = call_sightings >= 3 || moved_bytes > 64 * MIB;
    const double faults_s = fmin(profile->kernel_s, fmax(profile->page_faults, 0) * FAULT_S * (makes_calls ? 1 : 8));
    FOR_EACH_VALUE (Chore, chore, ledger->chores) {
        if (chore->kind == ACTIVITY_FAULTING)
            chore->seconds = faults_s * ratio(chore->sightings, fault_sightings);
        else if (chore_is_in_kernel(chore))
            chore->seconds = (profile->kernel_s - faults_s) * ratio(chore->sightings, call_sightings);
    }
    if (!fault_sightings) ledger_chore(ledger, ACTIVITY_FAULTING, NULL, NULL, NULL)->seconds = faults_s;
    if (!call_sightings && makes_calls)
        ledger_chore(ledger, ACTIVITY_CALLING, NULL, NULL, NULL)->seconds = profile->kernel_s - faults_s;
}

static int longer_chore_first(const void *a, const void *b) {
    return larger_first((*(Chore *const *)a)->seconds, (*(Chore *const *)b)->seconds);
}

static int longer_first(const void *a, const void *b) {
    return larger_first((*(ActivityUse *const *)a)->seconds, (*(ActivityUse *const *)b)->seconds);
}

static ActivityUse *activity_for(const Chore *chore, bool named, GHashTable *known, Profile *profile) {
    Place *where = named && chore->stack ? place_of_calls(chore->stack->frames, chore->stack->depth) : NULL;
    const char *target = named ? chore->target : NULL;
    g_autofree char *place = place_key(where);
    char *key = g_strdup_printf("%d %p %p %s", chore->kind, chore->name, target, place);
    ActivityUse *activity = g_hash_table_lookup(known, key);
    if (activity) {
        record_destroy(&place_schema, where);
    } else {
        activity = record_append(profile->activities, &activity_schema);
        activity->kind = chore->kind;
        activity->name = g_strdup(chore->name);
        activity->target = g_strdup(target);
        activity->where = where;
        activity->bytes = chore->transfers ? chore->bytes / chore->transfers : NAN;
    }
    g_hash_table_insert(known, key, activity);
    return activity;
}

static char *list_threads(const Chore *chore) {
    GString *list = g_string_new(chore->threads[1] ? "threads " : "thread ");
    const size_t named = G_N_ELEMENTS(chore->threads) - 1;
    for (size_t i = 0; i < named && chore->threads[i]; i++)
        g_string_append_printf(list, "%s%d", i ? ", " : "", chore->threads[i]);
    if (chore->threads[named]) g_string_append(list, " and others");
    return g_string_free(list, false);
}

void summarise_activities(Ledger *ledger, const Scales *scales, Profile *profile) {
    if (!scales->kernel_sampled) share_out_kernel_time(ledger, profile);
    g_autoptr(GPtrArray) chores = g_ptr_array_new();
    FOR_EACH_VALUE (Chore, chore, ledger->chores)
        if (chore->seconds > 0) g_ptr_array_add(chores, chore);
    g_ptr_array_sort(chores, longer_chore_first);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (Chore, chore, chores) {
        const bool estimated = chore_is_estimated(chore, scales);
        const double scale = chore_scale(chore, scales);
        const bool named = chore_index < MAX_CHORES_NAMED && profile->activities->len < MAX_ACTIVITIES;
        ActivityUse *activity = activity_for(chore, named, known, profile);
        activity->seconds += chore->seconds * scale;
        activity->source = estimated ? SOURCE_ESTIMATED : SOURCE_SAMPLED;
        if (chore->kind == ACTIVITY_LOCKED_OUT && !activity->waiters) activity->waiters = list_threads(chore);
        /* The samples on the way out of the kernel say when its estimated time was spent. */
        const double stretch = estimated ? ratio(chore->seconds, chore_sampled_s(chore)) : scale;
        buckets_export(&chore->timeline, profile->window_s, stretch, activity->timeline);
    }
    g_ptr_array_sort(profile->activities, longer_first);
}
