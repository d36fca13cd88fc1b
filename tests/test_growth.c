/* Made-up samples of a loop over items, each of which scans some part of an array. */
#include "profile/growth.h"

enum { SAMPLES = 1000, TRIALS = 40, LOOP_PC = 0x401000, POSITION = 0, COUNTER = 1 };

/* The length of the scan, when this part of the run's time has gone. */
typedef double (*Length)(double time);

static double growing(double time) {
    return 1e5 * sqrt(time);
}

static double shrinking(double time) {
    return 1e5 * sqrt(1 - time);
}

static double steady(double time G_GNUC_UNUSED) {
    return 1e5;
}

static double changing_once(double time) {
    return time < 0.8 ? 3e4 : 1e5;
}

typedef struct {
    LoggedSample samples[SAMPLES];
    SamplePart parts[SAMPLES];
} Log;

/* The rest of each item's work takes as long as `beside` steps of the scan. */
static Log *log_of(Length length, double beside, unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Log *log = g_new0(Log, 1);
    double items = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double time = (i + 0.5) / SAMPLES, steps = length(time);
        LoggedSample *sample = &log->samples[i];
        items += 1e7 / (steps + beside);
        sample->time_s = time;
        sample->registers.pc = LOOP_PC + g_rand_int_range(random, 0, 32);
        register_set(&sample->registers, POSITION, 0x7f0000000000 + 8 * (uint64_t)(steps * g_rand_double(random)));
        register_set(&sample->registers, COUNTER, (uint64_t)items);
        log->parts[i] = g_rand_double(random) * (steps + beside) < steps ? SAMPLE_WITHIN : SAMPLE_BESIDE;
    }
    return log;
}

static Trends trends_of(Length length, double beside, unsigned seed) {
    g_autofree Log *log = log_of(length, beside, seed);
    return growth_of(log->samples, log->parts, SAMPLES);
}

static int count_signs(Trends trends) {
    return !isnan(trends.scan) + !isnan(trends.pace) + !isnan(trends.beside);
}

/* The middles of the last quarter and the first are at 7/8 and 1/8 of the time, and the root of 7 is 2.6. */
static void test_growing_scan(void) {
    const Trends trends = trends_of(growing, 1e4, 1);
    g_assert_cmpfloat_with_epsilon(trends.scan, 2.6, 0.9);
    g_assert_cmpfloat_with_epsilon(trends.pace, 1 / 2.6, 0.12);
    g_assert_cmpfloat(trends.beside, <, 0.63);
}

static void test_shrinking_scan(void) {
    const Trends trends = trends_of(shrinking, 1e4, 1);
    g_assert_cmpfloat_with_epsilon(1 / trends.scan, 2.6, 0.9);
    g_assert_cmpfloat_with_epsilon(1 / trends.pace, 1 / 2.6, 0.12);
    g_assert_cmpfloat(trends.beside, >, 1.6);
}

static void test_steady_scan(void) {
    for (unsigned seed = 0; seed < TRIALS; seed++) g_assert_cmpint(count_signs(trends_of(steady, 1e4, seed)), ==, 0);
}

/* Two signs are enough to blame any loop. */
static void test_one_late_change_is_no_growth(void) {
    int blamed = 0;
    for (unsigned seed = 0; seed < TRIALS; seed++) blamed += count_signs(trends_of(changing_once, 0, seed)) >= 2;
    g_assert_cmpint(blamed, <, TRIALS / 2);
}

static void test_noise(void) {
    for (unsigned seed = 0; seed < TRIALS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Log *log = log_of(steady, 1e4, seed);
        for (int i = 0; i < SAMPLES; i++)
            for (int number = 0; number < register_roles.count; number++)
                register_set(&log->samples[i].registers, number, (uint64_t)g_rand_int(random) << 2 * number % 33);
        g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, SAMPLES)), ==, 0);
    }
}

static void test_a_falling_rate_of_sampling_is_no_growth(void) {
    g_autofree Log *log = log_of(steady, 0, 1);
    double time_s = 0;
    for (int i = 0; i < SAMPLES; i++) {
        log->samples[i].time_s = time_s += 0.001 * (1 + 2.0 * i / SAMPLES);
        register_set(&log->samples[i].registers, POSITION, (uint64_t)(45000 * fmod(time_s / 0.009, 1)));
        register_set(&log->samples[i].registers, COUNTER, (uint64_t)(time_s / 0.009));
    }
    g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, SAMPLES)), ==, 0);
}

static void test_threads_that_drift_apart_do_not_scan(void) {
    g_autofree Log *log = log_of(steady, 0, 1);
    for (int i = 0; i < SAMPLES; i++) {
        log->samples[i].tid = i % 2;
        register_set(&log->samples[i].registers, POSITION, UINT64_C(100) * i * (1 + i % 2));
    }
    g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, SAMPLES)), ==, 0);
}

static void test_a_phase_before_the_loop_is_not_beside_it(void) {
    g_autofree Log *log = log_of(steady, 0, 1);
    for (int i = 0; i < SAMPLES / 3; i++) log->parts[i] = SAMPLE_BESIDE;
    g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, SAMPLES)), ==, 0);
}

static void test_registers_of_scattered_code_say_nothing(void) {
    g_autofree Log *log = log_of(growing, 0, 1);
    for (uint64_t i = 0; i < SAMPLES; i++) log->samples[i].registers.pc += i % 10 * 4096;
    g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, SAMPLES)), ==, 0);
}

static void test_too_few_samples(void) {
    g_autofree Log *log = log_of(growing, 1e4, 1);
    for (size_t count = 0; count < 48; count++)
        g_assert_cmpint(count_signs(growth_of(log->samples, log->parts, count)), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/growth/growing-scan", test_growing_scan);
    g_test_add_func("/growth/shrinking-scan", test_shrinking_scan);
    g_test_add_func("/growth/steady-scan", test_steady_scan);
    g_test_add_func("/growth/one-late-change-is-no-growth", test_one_late_change_is_no_growth);
    g_test_add_func("/growth/noise", test_noise);
    g_test_add_func("/growth/falling-rate", test_a_falling_rate_of_sampling_is_no_growth);
    g_test_add_func("/growth/threads-that-drift-apart", test_threads_that_drift_apart_do_not_scan);
    g_test_add_func("/growth/a-phase-before-the-loop-is-not-beside-it", test_a_phase_before_the_loop_is_not_beside_it);
    g_test_add_func("/growth/registers-of-scattered-code-say-nothing", test_registers_of_scattered_code_say_nothing);
    g_test_add_func("/growth/too-few-samples", test_too_few_samples);
    return g_test_run();
}
