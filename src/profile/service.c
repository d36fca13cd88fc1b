#include "profile/service.h"

#include "profile/activity_time.h"
#include "profile/stack_reading.h"

#define HOUSEKEEPING_SLEEP_S 0.5 /* or longer */
#define HARDLY_BUSY 0.002        /* of the window */

/* A sleep in the user's own code is a handler's, unless it is long or nothing else goes on. */
static bool is_housekeeping(const Activity *sleep, StackReader *reader, const Profile *profile) {
    const bool hardly_busy = profile->own_s + profile->kernel_s < HARDLY_BUSY * profile->window_s;
    return !stack_read(reader, sleep->stack)->users_own || sleep->seconds > HOUSEKEEPING_SLEEP_S * (sleep->waits + 1) ||
           hardly_busy;
}

static bool is_idleness(const Activity *activity, StackReader *reader, const Profile *profile) {
    if (activity->kind == ACTIVITY_SLEEPING) return is_housekeeping(activity, reader, profile);
    return activity->for_work || activity->kind == ACTIVITY_ON_EVENTS || activity->kind == ACTIVITY_ON_THREAD ||
           activity->kind == ACTIVITY_ON_CHILD;
}

/* The waits between one request and the next can be too brief to see. */
static bool is_unseen(const Activity *activity) {
    return activity->kind == ACTIVITY_ON_OTHER && !activity->name;
}

void set_idleness_apart(Aggregator *aggregator, const Scales *scales, Profile *profile) {
    g_autoptr(StackReader) reader = stack_reader_create();
    profile->idle_s = 0;
    double balance_s = 0;
    FOR_EACH_VALUE (Activity, activity, aggregator->activities) {
        activity->idle = is_idleness(activity, reader, profile);
        if (activity->kind >= ACTIVITY_LOCKED_OUT && !is_unseen(activity))
            balance_s += activity->idle ? activity->seconds : -activity->seconds;
    }
    FOR_EACH_VALUE (Activity, activity, aggregator->activities) {
        activity->idle |= is_unseen(activity) && balance_s > 0;
        if (activity->idle) profile->idle_s += activity->seconds * activity_scale(activity, scales);
    }
    profile->blocked_s = fmax(profile->blocked_s - profile->idle_s, 0);
}
