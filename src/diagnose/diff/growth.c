/* Starting a process costs the same at every size, and flattens a log-log plot. So a fixed part is fitted beside the
 * part that grows. Noise multiplies a time, so it is the relative errors that are made least. */
#include "diagnose/diff/growth.h"

#include "base/reals.h"

enum { RESAMPLES = 200, MOST_RESAMPLED = 101, LOWEST_POWER = -3, HIGHEST_POWER = 6, MOST_DOUBLINGS = 40, STEPS = 450 };
#define FLAT_RATIO 1.1
#define FLAT_RANGE 4    /* of sizes; over less, a flat cost says little */
#define MOST_MISFIT 0.1 /* the usual relative error of a law that fits */
#define WIDEST_INTERVAL 0.8
#define EXPONENTIAL_ADVANTAGE 3 /* in misfit: over a short range a power imitates it well */
#define STEEP_POWER 3.5

typedef struct {
    const SizeRuns *sizes;
    double *costs;
    guint count;
} Points;

typedef struct {
    double exponent, fixed, misfit;
} Fit;

static double shape(GrowthLaw law, double exponent, double n, double last) {
    return law == GROWTH_POWER ? pow(n / last, exponent) : exp2(exponent * (n - last));
}

/* Least squares for cost = fixed + k * shape, with neither below 0. */
static Fit fit_at(const Points *points, GrowthLaw law, double exponent) {
    double uu = 0, uv = 0, vv = 0, u1 = 0, v1 = 0;
    for (guint i = 0; i < points->count; i++) {
        const double u = 1 / points->costs[i];
        const double v = u * shape(law, exponent, points->sizes[i].n, points->sizes[points->count - 1].n);
        uu += u * u, uv += u * v, vv += v * v, u1 += u, v1 += v;
    }
    const double determinant = uu * vv - uv * uv;
    double fixed = (u1 * vv - v1 * uv) / determinant, k = (v1 * uu - u1 * uv) / determinant;
    if (!(fixed >= 0 && k > 0 && determinant > 1e-9 * uu * vv)) fixed = 0, k = v1 / vv;
    return (Fit){exponent, fixed, sqrt(fmax(0, 1 - (fixed * u1 + k * v1) / points->count))};
}

static Fit best_fit(const Points *points, GrowthLaw law) {
    const double range = points->sizes[points->count - 1].n - points->sizes[0].n;
    const double from = law == GROWTH_POWER ? LOWEST_POWER : 0;
    const double to = law == GROWTH_POWER ? HIGHEST_POWER : MOST_DOUBLINGS / range;
    Fit best = {NAN, NAN, INFINITY};
    for (int step = 1; step <= STEPS; step++) {
        const Fit fit = fit_at(points, law, from + (to - from) * step / STEPS);
        if (fit.misfit < best.misfit) best = fit;
    }
    return best;
}

static double resampled_median(const GArray *values, GRand *random) {
    double drawn[MOST_RESAMPLED];
    const guint count = MIN(values->len, MOST_RESAMPLED);
    for (guint i = 0; i < count; i++) drawn[i] = reals_values(values)[g_rand_int_range(random, 0, (int)values->len)];
    return median(drawn, count);
}

/* The bootstrap, with a fixed seed so that the same runs give the same answer. */
static void find_interval(Growth *growth, const Points *points) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double exponents[RESAMPLES];
    for (int round = 0; round < RESAMPLES; round++) {
        for (guint i = 0; i < points->count; i++) points->costs[i] = resampled_median(points->sizes[i].values, random);
        exponents[round] = best_fit(points, growth->law).exponent;
    }
    growth->low = fmin(growth->exponent, quantile(exponents, RESAMPLES, 0.025));
    growth->high = fmax(growth->exponent, quantile(exponents, RESAMPLES, 0.975));
}

static void fit_law(Growth *growth, const Points *points) {
    const Fit power = best_fit(points, GROWTH_POWER), exponential = best_fit(points, GROWTH_EXPONENTIAL);
    const bool doubles = power.exponent > STEEP_POWER && points->count > FEWEST_SIZES &&
                         (power.exponent >= HIGHEST_POWER || exponential.misfit * EXPONENTIAL_ADVANTAGE < power.misfit);
    const Fit fit = doubles ? exponential : power;
    growth->law = doubles ? GROWTH_EXPONENTIAL : GROWTH_POWER;
    growth->exponent = fit.exponent;
    growth->fixed = fit.fixed;
    find_interval(growth, points);
    const double width = (growth->high - growth->low) / (doubles ? fit.exponent : 1);
    if (fit.misfit <= MOST_MISFIT && width <= WIDEST_INTERVAL && (doubles || fit.exponent < HIGHEST_POWER)) return;
    growth->law = GROWTH_UNCLEAR;
    growth->exponent = growth->low = growth->high = growth->fixed = NAN;
}

void growth_fit(Growth *growth, const SizeRuns *sizes, guint count) {
    g_autofree double *costs = g_new(double, count);
    for (guint i = 0; i < count; i++) costs[i] = reals_quantile(sizes[i].values, 0.5);
    growth->first = sizes[0].n;
    growth->last = sizes[count - 1].n;
    growth->ratio = reals_quantile(sizes[count - 1].values, 0.5) / reals_quantile(sizes[0].values, 0.5);
    if (quantile(costs, count, 1) > FLAT_RATIO * quantile(costs, count, 0))
        fit_law(growth, &(Points){sizes, costs, count});
    else if (growth->last >= FLAT_RANGE * growth->first)
        growth->law = GROWTH_FLAT;
}
