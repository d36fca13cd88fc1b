/* The ratio between two things that were measured in pairs, and when to stop measuring. */
#pragma once

#include "base/reals.h"

#define FEWEST_PAIRS 3
#define NEGLIGIBLE_GAP 0.01 /* the same binary differs from itself by this much, with its layout in memory */

typedef struct {
    double ratio;     /* b over a */
    double low, high; /* a 95% interval; NAN when there is none */
} Estimate;

/* Whether the pairs so far are enough. If so, `estimate` is the answer. Ask after every pair. All values are above 0.
 */
bool pairs_suffice(const double *a, const double *b, size_t pairs, Estimate *estimate);

/* The answer when the time is up and the pairs never sufficed. Together the two are wrong less than 5% of the time. */
Estimate pairs_estimate(const double *a, const double *b, size_t pairs);

/* "a", "b", or NULL when the interval holds 1 or the gap is negligible. */
const char *estimate_larger(Estimate estimate);

/* A standard deviation that outliers do not move, from the median distance to the median. */
double robust_deviation(const double *values, size_t count);

size_t count_outliers(const double *values, size_t count);

/* The change from the first half of the values to the second, as a fraction; 0 when it could be noise. */
double drift(const double *values, size_t count);

/* The t that Student's distribution exceeds, either way, with probability `risk`. */
double student_t(size_t degrees, double risk);
