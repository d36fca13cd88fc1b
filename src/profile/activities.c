/* Time in the allocator, in the kernel and off the CPU, by the line that asked for it. */
#include "profile/activity_time.h"
#include "symbols/tail_calls.h"

#define FAULT_S 1e-6 /* a minor fault takes from half to twice this, with clearing its page */

enum { MAX_ACTIVITIES_NAMED = 2000, MAX_ACTIVITIES = 120 };

/* With no samples of the kernel, its time is split by the count of faults, and then by how often each line was seen. */
static void share_out_kernel_time(Aggregator *aggregator, double kernel_s, const Profile *profile) {
    double fault_sightings = 0, call_sightings = 0;
    FOR_EACH_VALUE (const Activity, activity, aggregator->activities)
        *(activity->kind == ACTIVITY_FAULTING ? &fault_sightings : &call_sightings) += activity->sightings;
    const double moved_bytes = fmax(profile->read_bytes + profile->written_bytes, 0);
    const bool makes_calls = call_sightings >= 3 || moved_bytes > 64 * MIB;
    const double faults_s = fmin(kernel_s, fmax(profile->page_faults, 0) * FAULT_S * (makes_calls ? 1 : 8));
    FOR_EACH_VALUE (Activity, activity, aggregator->activities) {
        if (activity->kind == ACTIVITY_FAULTING)
            activity->seconds = faults_s * ratio(activity->sightings, fault_sightings);
        else if (activity_is_in_kernel(activity))
            activity->seconds = (kernel_s - faults_s) * ratio(activity->sightings, call_sightings);
    }
    if (!fault_sightings) aggregator_activity(aggregator, ACTIVITY_FAULTING, NULL, NULL, NULL)->seconds = faults_s;
    if (!call_sightings && makes_calls)
        aggregator_activity(aggregator, ACTIVITY_CALLING, NULL, NULL, NULL)->seconds = kernel_s - faults_s;
}

static int longer_activity_first(const void *a, const void *b) {
    return larger_first((*(Activity *const *)a)->seconds, (*(Activity *const *)b)->seconds);
}

static int longer_first(const void *a, const void *b) {
    return larger_first((*(ActivityUse *const *)a)->seconds, (*(ActivityUse *const *)b)->seconds);
}

static ActivityUse *use_for(const Activity *activity, bool named, GHashTable *known, Profile *profile) {
    Place *where = named && activity->stack ? place_of_calls(activity->stack->frames, activity->stack->depth) : NULL;
    const char *target = named ? activity->target : NULL;
    g_autofree char *place = place_key(where);
    char *key = g_strdup_printf("%d %p %p %s", activity->kind, activity->name, target, place);
    ActivityUse *use = g_hash_table_lookup(known, key);
    if (use) {
        schema_destroy(&place_schema, where);
    } else {
        use = schema_append(profile->activities, &activity_schema);
        use->kind = activity->kind;
        use->name = g_strdup(activity->name);
        use->target = g_strdup(target);
        use->where = where;
        use->bytes = activity->transfers ? activity->bytes / activity->transfers : NAN;
    }
    g_hash_table_insert(known, key, use);
    return use;
}

static char *list_threads(const Activity *activity) {
    GString *list = g_string_new(activity->threads[1] ? "threads " : "thread ");
    const size_t named = G_N_ELEMENTS(activity->threads) - 1;
    for (size_t i = 0; i < named && activity->threads[i]; i++)
        g_string_append_printf(list, "%s%d", i ? ", " : "", activity->threads[i]);
    if (activity->threads[named]) g_string_append(list, " and others");
    return g_string_free(list, false);
}

void summarise_activities(Aggregator *aggregator, const Scales *scales, Profile *profile) {
    if (!scales->kernel_sampled) share_out_kernel_time(aggregator, scales->kernel_s, profile);
    g_autoptr(GPtrArray) activities = g_ptr_array_new();
    FOR_EACH_VALUE (Activity, activity, aggregator->activities)
        if (activity->seconds * activity_scale(activity, scales) > 0 && !activity->idle)
            g_ptr_array_add(activities, activity);
    g_ptr_array_sort(activities, longer_activity_first);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (Activity, activity, activities) {
        const bool estimated = activity_is_estimated(activity, scales);
        const double scale = activity_scale(activity, scales);
        const bool named = activity_index < MAX_ACTIVITIES_NAMED && profile->activities->len < MAX_ACTIVITIES;
        ActivityUse *use = use_for(activity, named, known, profile);
        use->seconds += activity->seconds * scale;
        if (activity->waits > 0) use->waits = MAX(use->waits, 0) + llround(activity->waits);
        use->delayed_acks += activity->delayed_acks;
        if (activity->file_bytes > 0) use->file_bytes = fmax(use->file_bytes, activity->file_bytes);
        use->source = estimated ? SOURCE_ESTIMATED : SOURCE_SAMPLED;
        if (activity->kind == ACTIVITY_LOCKED_OUT && !use->waiters) use->waiters = list_threads(activity);
        /* The samples on the way out of the kernel say when its estimated time was spent. */
        const double stretch = estimated ? ratio(activity->seconds, activity_sampled_s(activity)) : scale;
        buckets_export(&activity->timeline, profile->window_s, stretch, use->timeline);
    }
    g_ptr_array_sort(profile->activities, longer_first);
}
