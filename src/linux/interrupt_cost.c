#include "linux/interrupt_cost.h"

#include "base/reals.h"
#include "linux/clock.h"

#include <sys/timerfd.h>
#include <unistd.h>

#define DELAY_S 0.00005
#define MOST_COST_S 0.00004

enum { TRIALS = 5 };

/* The longest gap between two readings of the clock, around the time at which the timer falls due. */
static double time_one(int timer) {
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = timespec_of(DELAY_S)}, NULL);
    double longest_s = 0;
    for (double last_s = now_s(), end_s = last_s + DELAY_S + MOST_COST_S; last_s < end_s;) {
        const double gap_s = now_s() - last_s;
        longest_s = fmax(longest_s, gap_s);
        last_s += gap_s;
    }
    return longest_s;
}

static void *measure(void *cost_s) {
    const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    double trials[TRIALS];
    for (int i = 0; i < TRIALS; i++) trials[i] = timer < 0 ? MOST_COST_S : time_one(timer);
    if (timer >= 0) close(timer);
    *(double *)cost_s = fmin(median(trials, TRIALS), MOST_COST_S);
    return cost_s;
}

double interrupt_cost_s(void) {
    static GOnce once = G_ONCE_INIT;
    static double cost_s;
    return *(const double *)g_once(&once, measure, &cost_s);
}
