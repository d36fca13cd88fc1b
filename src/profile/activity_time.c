#include "profile/activity_time.h"

bool activity_is_in_kernel(const Activity *activity) {
    return activity->kind >= ACTIVITY_CALLING && activity->kind <= ACTIVITY_FAULTING;
}

bool activity_is_estimated(const Activity *activity, const Scales *scales) {
    return activity_is_in_kernel(activity) && !scales->kernel_sampled;
}

double activity_scale(const Activity *activity, const Scales *scales) {
    if (activity->kind == ACTIVITY_ALLOCATING) return scales->user;
    const double beside = ratio(activity->beside_s, activity->seconds);
    if (!activity_is_in_kernel(activity)) return beside * scales->locked_out + (1 - beside) * scales->idle;
    return scales->kernel_sampled ? scales->kernel : 1;
}

double activity_sampled_s(const Activity *activity) {
    double sampled_s = 0;
    for (int i = 0; i < TIMELINE_BUCKETS; i++) sampled_s += activity->timeline.seconds[i];
    return sampled_s;
}
