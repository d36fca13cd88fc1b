/* The stopping rule and its interval, on synthetic timings. */
#include "base/statistics.h"

enum { TRIALS = 1000, MOST_PAIRS = 400 };

typedef struct {
    const char *name;
    size_t budget;  /* in pairs */
    double jitter;  /* of each run */
    double spikes;  /* the share of runs that something interrupts */
    double wander;  /* of the machine's speed, from run to run */
    double warming; /* the slowing of the machine in each run */
} Noise;

static const Noise noises[] = {
    {"/statistics/few-long-runs", 5, 0.015},
    {"/statistics/quiet", 50, 0.005},
    {"/statistics/jittery", 50, 0.08},
    {"/statistics/spiky", 50, 0.03, .spikes = 0.1},
    {"/statistics/wandering", 100, 0.03, .wander = 0.05},
    {"/statistics/warming", 40, 0.02, .warming = 0.01},
    {"/statistics/many-short-runs", MOST_PAIRS, 0.15, 0.05, 0.02},
};

static double normal(GRand *random) {
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static double one_run(const Noise *noise, double *level, GRand *random) {
    *level += noise->wander * normal(random) + noise->warming;
    const double spike = g_rand_double(random) < noise->spikes ? g_rand_double_range(random, 1.3, 4) : 1;
    return spike * exp(*level + noise->jitter * normal(random));
}

static Estimate one_trial(const Noise *noise, double truth, GRand *random) {
    double times[2][MOST_PAIRS], level = 0;
    Estimate estimate;
    for (size_t pair = 0; pair < noise->budget; pair++) {
        const int first = g_rand_boolean(random);
        times[first][pair] = one_run(noise, &level, random);
        times[!first][pair] = one_run(noise, &level, random);
        times[1][pair] *= truth;
        if (pairs_suffice(times[0], times[1], pair + 1, &estimate)) return estimate;
    }
    return pairs_estimate(times[0], times[1], noise->budget);
}

static void test_error_rates(const void *data) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int alarms = 0, found = 0, covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        alarms += estimate_larger(one_trial(data, 1, random)) != NULL;
        const Estimate estimate = one_trial(data, 1.1, random);
        found += g_strcmp0(estimate_larger(estimate), "b") == 0;
        covered += estimate.low <= 1.1 && 1.1 <= estimate.high;
    }
    g_test_message("of %d: %d false alarms, %d gaps found, %d intervals right", TRIALS, alarms, found, covered);
    g_assert_cmpint(alarms, <=, TRIALS / 40);
    g_assert_cmpint(found, >=, TRIALS * 0.9);
    g_assert_cmpint(covered, >=, TRIALS * 0.95);
}

static void test_student(void) {
    g_assert_cmpfloat_with_epsilon(student_t(1, 0.05), 12.706, 0.001);
    g_assert_cmpfloat_with_epsilon(student_t(2, 0.05), 4.303, 0.001);
    g_assert_cmpfloat_with_epsilon(student_t(9, 0.01), 3.250, 0.001);
    g_assert_cmpfloat_with_epsilon(student_t(30, 0.05), 2.042, 0.001);
}

static void test_stopping(void) {
    const double a[] = {1, 1.01, 0.99, 1, 1.02, 1, 0.98, 1, 1.01, 1}, b[] = {2, 2, 2.02, 1.98, 9, 2, 2, 2.01, 2, 2};
    Estimate estimate;
    g_assert_false(pairs_suffice(a, b, 9, &estimate));
    g_assert_true(pairs_suffice(a, b, 10, &estimate));
    g_assert_cmpfloat_with_epsilon(estimate.ratio, 2, 0.02);
    g_assert_null(estimate_larger(pairs_estimate(a, b, 2)));
    g_assert_cmpuint(count_outliers(a, 10), ==, 0);
    g_assert_cmpuint(count_outliers(b, 10), ==, 1);
}

static void test_drift(void) {
    double steady[20], stepped[20];
    for (int i = 0; i < 20; i++) {
        steady[i] = 1 + 0.01 * (i % 3);
        stepped[i] = steady[i] * (i < 10 ? 1 : 1.2);
    }
    g_assert_cmpfloat(drift(steady, 20), ==, 0);
    g_assert_cmpfloat_with_epsilon(drift(stepped, 20), 0.2, 0.02);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++)
        g_test_add_data_func(noises[i].name, &noises[i], test_error_rates);
    g_test_add_func("/statistics/student", test_student);
    g_test_add_func("/statistics/stopping", test_stopping);
    g_test_add_func("/statistics/drift", test_drift);
    return g_test_run();
}
