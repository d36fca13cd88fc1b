/* Phases, in series of values and in a counted run. */
#include "support/fake_pmu.h"

#include "count/timeline.h"
#include "metrics/phases.h"

#include <string.h>

/* A digit is that level with 5% of noise, and '.' is NAN. */
static void assert_phases(const char *levels, const char *expected) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const size_t count = strlen(levels);
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = levels[i] == '.' ? NAN : (levels[i] - '0') * g_rand_double_range(random, 0.95, 1.05);
    g_autofree char *found = phases_find(values, count);
    g_assert_cmpstr(found, ==, expected);
}

static void test_levels(void) {
    assert_phases("333111333111333111", "AAABBBAAABBBAAABBB");
    assert_phases("1111.2222233333.11", "AAAA.BBBBBCCCCC.AA");
    assert_phases("2222222222222222", NULL);
    assert_phases("2222222622222222", NULL);
    assert_phases("112233445566778899", NULL);
    assert_phases("........", NULL);
}

static void test_noise_has_no_phases(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int false_alarms = 0;
    for (int trial = 0; trial < 300; trial++) {
        double values[60];
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++) values[i] = g_rand_double_range(random, 1, 3);
        g_autofree char *found = phases_find(values, G_N_ELEMENTS(values));
        false_alarms += found != NULL;
    }
    g_assert_cmpint(false_alarms, ==, 0);
}

static double ipc_now;

static double changing_rate(const struct perf_event_attr *attr) {
    return attr->config == PERF_COUNT_HW_INSTRUCTIONS ? ipc_now : 1;
}

/* Twelve seconds, which is long enough for the step to double, alternating each second between IPC 1 and 3. */
static void test_alternating_run(void) {
    fake_pmu_start("GenuineIntel-6-55-7", false);
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(Plan) plan = plan_create(pmus, false);
    events_parse(pmus, "cycles,instructions", plan->events, NULL);
    plan_arrange(plan, true);
    fake_pmu.rate = changing_rate;
    g_autoptr(Target) target = target_create(BY_NOTHING, true);
    target_add_thread(target, 1);
    Counters *counters = counters_open(plan, target, 0, true, NULL);
    Timeline *timeline = timeline_create(plan, target);
    for (double at_s = 0; at_s < 11.999;) {
        const double due_s = timeline_due_s(timeline);
        ipc_now = (int)((at_s + due_s) / 2) % 2 ? 3 : 1;
        fake_pmu_run(due_s - at_s);
        g_autoptr(GArray) totals = counters_read(counters);
        timeline_add(timeline, totals, at_s = due_s);
    }
    Counting *counting = schema_create(&counting_schema);
    timeline_report(timeline, counting);
    g_assert_cmpuint(counting->timeline->values->len, ==, 120);
    g_assert_cmpuint(counting->phases->len, ==, 2);
    FOR_EACH (const CountedPhase, phase, counting->phases) {
        g_assert_cmpint(phase->stretches, ==, 6);
        g_assert_cmpfloat_with_epsilon(phase->seconds, 6, 1e-6);
        g_assert_cmpfloat_with_epsilon(metric_find(phase->metrics, "ipc")->value, phase_index ? 3 : 1, 1e-6);
    }
    schema_destroy(&counting_schema, counting);
    timeline_destroy(timeline);
    counters_close(counters);
    fake_pmu_stop();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/phases/levels", test_levels);
    g_test_add_func("/phases/noise", test_noise_has_no_phases);
    g_test_add_func("/phases/run", test_alternating_run);
    return g_test_run();
}
