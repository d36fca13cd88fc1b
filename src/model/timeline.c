#include "model/timeline.h"

#define FIRST_BUCKET_S (1.0 / 128)

static int doublings_for(double at_s) {
    int doublings = 0;
    while (at_s >= ldexp(FIRST_BUCKET_S * TIMELINE_BUCKETS, doublings)) doublings++;
    return doublings;
}

static void widen(Buckets *timeline, int doublings) {
    for (; timeline->doublings < doublings; timeline->doublings++)
        for (int i = 0; i < TIMELINE_BUCKETS; i++)
            timeline->seconds[i] =
                2 * i < TIMELINE_BUCKETS ? timeline->seconds[2 * i] + timeline->seconds[2 * i + 1] : 0;
}

void buckets_add(Buckets *timeline, double at_s, double seconds) {
    widen(timeline, doublings_for(at_s));
    timeline->seconds[(int)ldexp(fmax(at_s, 0) / FIRST_BUCKET_S, -timeline->doublings)] += seconds;
}

void buckets_spread(Buckets *timeline, double from_s, double to_s, double seconds) {
    from_s = CLAMP(from_s, 0, fmax(to_s, 0));
    const int parts = (int)CLAMP(2 * (to_s - from_s) / buckets_width_s(to_s), 1, 2 * TIMELINE_BUCKETS);
    for (int i = 0; i < parts; i++)
        buckets_add(timeline, from_s + (to_s - from_s) * (i + 0.5) / parts, seconds / parts);
}

double buckets_width_s(double window_s) {
    return ldexp(FIRST_BUCKET_S, doublings_for(window_s));
}

void buckets_export(Buckets *timeline, double window_s, double scale, GArray *buckets) {
    widen(timeline, doublings_for(window_s));
    g_array_set_size(buckets, (guint)(window_s / buckets_width_s(window_s)) + 1);
    for (guint i = 0; i < buckets->len; i++) g_array_index(buckets, double, i) += scale * timeline->seconds[i];
}
