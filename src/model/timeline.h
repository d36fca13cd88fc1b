/* Time against time, in a fixed number of buckets that widen as the run goes on. */
#pragma once

#include "model/profile.h"

typedef struct {
    float seconds[TIMELINE_BUCKETS];
    int doublings;
} Buckets;

void buckets_add(Buckets *timeline, double at_s, double seconds);

/* Evenly, between two moments. */
void buckets_spread(Buckets *timeline, double from_s, double to_s, double seconds);

/* The width of a bucket once the run has lasted this long. */
double buckets_width_s(double window_s);

/* Adds the timeline, scaled, to an array of doubles with the buckets of a run this long. */
void buckets_export(Buckets *timeline, double window_s, double scale, GArray *buckets);
