#include "profile/activity_time.h"

bool chore_is_in_kernel(const Chore *chore) {
    return chore->kind >= ACTIVITY_CALLING && chore->kind <= ACTIVITY_FAULTING;
}

bool chore_is_estimated(const Chore *chore, const Scales *scales) {
    return chore_is_in_kernel(chore) && !scales->kernel_sampled;
}

double chore_scale(const Chore *chore, const Scales *scales) {
    if (chore->kind == ACTIVITY_ALLOCATING) return scales->user;
    if (!chore_is_in_kernel(chore)) return scales->blocked;
    return scales->kernel_sampled ? scales->kernel : 1;
}

double chore_sampled_s(const Chore *chore) {
    double sampled_s = 0;
    for (int i = 0; i < TIMELINE_BUCKETS; i++) sampled_s += chore->timeline.seconds[i];
    return sampled_s;
}
