/* Noise multiplies a time, and hits neighbouring runs alike, so the work is on the logarithm of each pair's ratio.
 * Looking at an ordinary interval after every pair, and stopping when it pleases, would be wrong far more often than it
 * says. So there are few looks, and each is charged to the allowed risk. */
#include "base/statistics.h"

/* Of the 5%, the rest is kept for timings that are less tame than the model. */
#define EARLY_RISK 0.005
#define FINAL_RISK 0.012

enum { FIRST_LOOK = 10 };  /* and then at every doubling */
#define TRIMMED_SHARE 0.2  /* from each end, once there are FIRST_LOOK pairs */
#define TIGHT_FOR_GAP 0.1  /* an interval this much of the gap, either way, is tight */
#define OUTLIER_DISTANCE 5 /* deviations */
#define NOTABLE_DRIFT 0.03

/* The chance that |T| is below tan(angle) * sqrt(degrees). For whole degrees it is a finite series. */
static double student_within(size_t degrees, double angle) {
    const bool odd = degrees % 2;
    double term = odd ? cos(angle) : 1, sum = 0;
    for (size_t k = odd ? 3 : 2; k <= degrees; k += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (k - 1) / k;
    }
    return odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double student_t(size_t degrees, double risk) {
    degrees = MIN(degrees, 500);
    double low = 0, high = G_PI_2;
    for (int step = 0; step < 40; step++) {
        const double middle = (low + high) / 2;
        *(student_within(degrees, middle) < 1 - risk ? &low : &high) = middle;
    }
    return tan(high) * sqrt(degrees);
}

/* A trimmed mean, with Tukey and McLaughlin's interval: one interrupted run neither moves nor widens it. */
static Estimate estimate_at(const double *a, const double *b, size_t pairs, double risk) {
    g_autofree double *logs = g_new(double, pairs);
    for (size_t i = 0; i < pairs; i++) logs[i] = log(b[i] / a[i]);
    sort_values(logs, pairs);
    const size_t cut = pairs < FIRST_LOOK ? 0 : (size_t)(pairs * TRIMMED_SHARE), kept = pairs - 2 * cut;
    double sum = 0, squares = 0;
    for (size_t i = cut; i < cut + kept; i++) sum += logs[i];
    const double mean = sum / kept;
    if (pairs < FEWEST_PAIRS) return (Estimate){exp(mean), NAN, NAN};
    const double lowest = logs[cut], highest = logs[cut + kept - 1];
    const double clamped_mean = (sum + cut * (lowest + highest)) / pairs;
    for (size_t i = 0; i < pairs; i++) squares += pow(CLAMP(logs[i], lowest, highest) - clamped_mean, 2);
    const double margin = student_t(kept - 1, risk) * sqrt(squares / (kept * (kept - 1.0)));
    return (Estimate){exp(mean), exp(mean - margin), exp(mean + margin)};
}

bool pairs_suffice(const double *a, const double *b, size_t pairs, Estimate *estimate) {
    int look = 1;
    size_t due = FIRST_LOOK;
    for (; due < pairs; due *= 2) look++;
    if (due != pairs) return false;
    *estimate = estimate_at(a, b, pairs, EARLY_RISK / (look * (look + 1))); /* these fractions add up to 1 */
    const double margin = log(estimate->high / estimate->ratio);
    return margin <= fmax(NEGLIGIBLE_GAP, TIGHT_FOR_GAP * fabs(log(estimate->ratio)));
}

Estimate pairs_estimate(const double *a, const double *b, size_t pairs) {
    return pairs ? estimate_at(a, b, pairs, FINAL_RISK) : (Estimate){NAN, NAN, NAN};
}

const char *estimate_larger(Estimate estimate) {
    if (!(fabs(log(estimate.ratio)) >= log1p(NEGLIGIBLE_GAP))) return NULL;
    return estimate.low > 1 ? "b" : estimate.high < 1 ? "a" : NULL;
}

double robust_deviation(const double *values, size_t count) {
    const double middle = median(values, count);
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++) distances[i] = fabs(values[i] - middle);
    return 1.4826 * median(distances, count); /* the factor that fits a normal distribution */
}

size_t count_outliers(const double *values, size_t count) {
    const double middle = median(values, count);
    const double reach = OUTLIER_DISTANCE * fmax(robust_deviation(values, count), NEGLIGIBLE_GAP * middle);
    size_t outliers = 0;
    for (size_t i = 0; i < count && count >= 5; i++) outliers += fabs(values[i] - middle) > reach;
    return outliers;
}

double drift(const double *values, size_t count) {
    const size_t half = count / 2;
    if (half < 4) return 0;
    const double *late = values + count - half;
    const double before = median(values, half), change = median(late, half) - before;
    /* A median's standard error is 1.25 times a mean's. */
    const double error = 1.25 * hypot(robust_deviation(values, half), robust_deviation(late, half)) / sqrt(half);
    return fabs(change) > fmax(student_t(half - 1, 0.002) * error, NOTABLE_DRIFT * before) ? change / before : 0;
}
