#include "profile/stack_time.h"

#include "profile/activity_time.h"

static void add(GArray *times, StackTime time) {
    if (time.seconds > 1e-9) g_array_append_val(times, time);
}

/* A stack's time includes its samples in the kernel, which its activities now stand for. */
GArray *stack_times(const Aggregator *aggregator, const Scales *scales) {
    GArray *times = g_array_new(false, false, sizeof(StackTime));
    g_autoptr(GHashTable) kernel_s = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_VALUE (const Activity, activity, aggregator->activities) {
        if (activity->kind == ACTIVITY_ALLOCATING || activity->idle) continue;
        add(times,
            (StackTime){activity->stack, activity, .seconds = activity->seconds * activity_scale(activity, scales)});
        if (!activity_is_in_kernel(activity)) continue;
        double *sum = g_hash_table_lookup(kernel_s, activity->stack);
        if (!sum) g_hash_table_insert(kernel_s, activity->stack, sum = g_new0(double, 1));
        *sum += activity_sampled_s(activity);
    }
    FOR_EACH_VALUE (const Stack, stack, aggregator->stacks) {
        const double *sum = g_hash_table_lookup(kernel_s, stack);
        const double own_s = stack->seconds - (sum ? *sum : 0);
        if (own_s > 1e-4 * stack->seconds) add(times, (StackTime){stack, .seconds = own_s * scales->user});
        add(times, (StackTime){stack, .brief = true, .seconds = stack->brief_s * scales->brief});
    }
    return times;
}
