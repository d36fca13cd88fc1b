/* Planning, counting and scaling, against a kernel that has counters. */
#include "support/fake_pmu.h"

#include "count/basic.h"
#include "count/count_aggregator.h"
#include "count/trial.h"
#include "metrics/hybrid.h"
#include "metrics/metrics.h"

#include <errno.h>
#include <string.h>

#define SKYLAKE "GenuineIntel-6-55-7"
#define PROGRAM 4242

static guint groups_used;
static int passes_used;

/* Counts for a second. Either list may be NULL. */
static Run *count_with(const char *events, const char *metrics, bool multiplex) {
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(Plan) plan = plan_create(pmus, false);
    g_assert_true(!events || events_parse(pmus, events, plan->events, NULL));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Catalog, catalog, pmus->catalogs)
        g_assert_true(!metrics || catalog_select(catalog, metrics, names));
    FOR_EACH (const char, name, names) plan_add_metric(plan, name, &(const char *){NULL});
    plan_arrange(plan, multiplex);
    groups_used = plan->groups->len;
    passes_used = plan->passes;
    g_autoptr(Target) target = target_create(BY_NOTHING, true);
    target_add_thread(target, PROGRAM);
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(plan, target);
    for (int pass = 0; pass < plan->passes; pass++) {
        g_autoptr(Counters) counters = counters_open(plan, target, pass, true, NULL);
        counters_start(counters);
        fake_pmu_run(1);
        g_autoptr(GArray) readings = counters_read(counters);
        count_aggregator_add(aggregator, readings, (Times){1, NAN, NAN});
    }
    Run *run = run_create("stat");
    count_aggregator_report(aggregator, run);
    return run;
}

static Run *count(const char *events, const char *metrics) {
    return count_with(events, metrics, true);
}

static void assert_count(const Run *run, const char *name, double value, Source source) {
    const Count *found = count_find(run->counts, name);
    g_assert_nonnull(found);
    g_assert_cmpfloat_with_epsilon(found->value, value, 1e-6 * value + 1e-9);
    g_assert_cmpint(found->source, ==, source);
}

static void assert_absent(const Run *run, const char *name, CountStatus status, const char *reason) {
    const Count *found = count_find(run->counts, name);
    g_assert_true(isnan(found->value));
    g_assert_cmpint(found->status, ==, status);
    g_assert_nonnull(strstr(found->reason, reason));
}

static void assert_metric(const Run *run, const char *name, double value) {
    const Metric *metric = metric_find(run->metrics, name);
    g_assert_nonnull(metric);
    g_assert_cmpstr(metric->reason, ==, NULL);
    g_assert_cmpfloat_with_epsilon(metric->value, value, 1e-4);
}

static CounterAccess access_now(void) {
    g_autoptr(Pmus) pmus = pmus_create();
    return core_health(pmus, pmus->cores->pdata[0]).access;
}

static void test_health(void) {
    fake_pmu_start(SKYLAKE, false);
    g_assert_cmpint(access_now(), ==, COUNTERS_WORK);
    fake_pmu.dead_cycles = true;
    g_autoptr(Run) half = count("cycles,instructions", NULL);
    assert_absent(half, "cycles", COUNT_NOT_SUPPORTED, "counts nothing");
    assert_count(half, "instructions", 3e9, SOURCE_COUNTED);
    fake_pmu.dead = true;
    g_assert_cmpint(access_now(), ==, COUNTERS_DEAD);
    g_autoptr(Run) dead = count("branches", NULL);
    assert_absent(dead, "branches", COUNT_NOT_SUPPORTED, "count nothing");
    fake_pmu.refusal = ENOENT;
    g_assert_cmpint(access_now(), ==, COUNTERS_ABSENT);
    fake_pmu.refusal = EACCES;
    fake_pmu_write("/proc/sys/kernel/perf_event_paranoid", "3");
    g_assert_cmpint(access_now(), ==, COUNTERS_REFUSED);
    g_autoptr(Run) refused = count("cycles", NULL);
    assert_absent(refused, "cycles", COUNT_NOT_PERMITTED, "perf_event_paranoid is 3");
    fake_pmu_stop();
}

static void test_basic_counters(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu.user_only = true;
    g_assert_cmpint(counters_probe(NULL), ==, COUNTERS_WORK);
    BasicCounters *counters = basic_counters_open((pid_t[]){PROGRAM, PROGRAM + 1}, 2, false);
    fake_pmu_run(5);
    basic_counters_start(counters);
    fake_pmu_run(1);
    g_autoptr(Run) run = run_create("run");
    basic_counters_finish(counters, run);
    assert_count(run, "cycles:u", 4e9, SOURCE_SCALED);
    assert_metric(run, "ipc", 1.5);
    assert_metric(run, "llc_mpki", 1);
    g_assert_nonnull(count_meaning(run->counts, MEANS_L1D_MISSES));
    fake_pmu_stop();
}

static double sparse_rate(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_HW_CACHE ? NAN : attr->config != PERF_COUNT_HW_BRANCH_MISSES;
}

static void test_four_kinds_of_nothing(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu.rate = sparse_rate;
    fake_pmu.user_only = true;
    g_autoptr(Run) run = count("LLC-loads,cycles:k,{r1,r2,r3,r4,r5},branch-misses", NULL);
    assert_absent(run, "LLC-loads", COUNT_NOT_SUPPORTED, "no such event");
    assert_absent(run, "cycles:k", COUNT_NOT_PERMITTED, "in the kernel needs 1");
    assert_absent(run, "r5:u", COUNT_NOT_COUNTED, "more counters");
    assert_count(run, "branch-misses:u", 0, SOURCE_COUNTED);
    fake_pmu_stop();
}

static void test_groups_leave_room_for_the_watchdog(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu.taken = 1;
    g_autoptr(Run) run = count("cycles,r1,r2,r3,instructions,instructions", NULL);
    g_assert_cmpuint(groups_used, ==, 2);
    g_assert_cmpint(count_find(run->counts, "cycles")->group, ==, count_find(run->counts, "instructions")->group);
    g_assert_cmpfloat(count_find(run->counts, "r3")->coverage, ==, 0.5);
    assert_count(run, "instructions#2", 3e9, SOURCE_SCALED);
    g_autoptr(Run) weak = count("{r1,r2,r3,r4}:W", NULL);
    assert_count(weak, "r4:W", 3e6, SOURCE_SCALED);
    fake_pmu_stop();
}

static void test_a_ratio_comes_from_one_group(void) {
    g_autoptr(Run) run = run_create("stat");
    const Count counts[] = {{"instructions", 100, .coverage = 0.6, .group = 0},
                            {"cycles", 100, .coverage = 0.6, .group = 0},
                            {"instructions", 4000, .coverage = 0.4, .group = 1},
                            {"branch-misses", 8, .coverage = 0.4, .group = 1}};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) g_ptr_array_add(all, (void *)&counts[i]);
    metrics_compute(&(MetricContext){.constants = CONSTANTS_UNKNOWN}, all, run->metrics);
    assert_metric(run, "ipc", 1);
    assert_metric(run, "branch_mpki", 2);
}

static void test_passes_in_place_of_multiplexing(void) {
    fake_pmu_start(SKYLAKE, false);
    g_autoptr(Run) run = count_with("task-clock,r1,r2,r3,r4,r5,r6,r7,r8,r9", NULL, false);
    g_assert_cmpint(passes_used, ==, 3);
    assert_count(run, "r9", 3e6, SOURCE_COUNTED);
    assert_count(run, "task-clock", 1000, SOURCE_COUNTED);
    fake_pmu_stop();
}

static void test_pinned_and_precise(void) {
    fake_pmu_start(SKYLAKE, false);
    g_autoptr(Run) run = count("cycles:D,r1,r2,r3,r4:P,r5:pp", NULL);
    assert_count(run, "cycles:D", 2e9, SOURCE_COUNTED);
    assert_count(run, "r4:P", 3e6, SOURCE_SCALED);
    assert_absent(run, "r5:pp", COUNT_NOT_SUPPORTED, "");
    g_autoptr(Run) crowded = count("r1:D,r2:D,r3:D,r4:D,r5:D,r6", NULL);
    assert_absent(crowded, "r5:D", COUNT_NOT_COUNTED, "pinned");
    assert_absent(crowded, "r6", COUNT_NOT_COUNTED, "never came");
    fake_pmu_stop();
}

static void test_hybrid(void) {
    fake_pmu_start("GenuineIntel-6-97-2", true);
    fake_pmu.atom_share = 0.25;
    g_autoptr(Run) run = count("{task-clock,cycles,instructions}", NULL);
    assert_count(run, "cycles", 2e9, SOURCE_SCALED);
    g_assert_true(hybrid_is_total(run->counts, count_find(run->counts, "cycles")));
    assert_count(run, "cpu_core/cycles/", 2e9, SOURCE_SCALED);
    g_assert_cmpfloat(count_find(run->counts, "cpu_core/cycles/")->coverage, ==, 0.75);
    assert_metric(run, "cpu_atom/ipc/", 1.5);
    assert_count(run, "task-clock", 1000, SOURCE_COUNTED);
    g_assert_cmpstr(metric_principal(run->metrics, "ipc")->name, ==, "cpu_core/ipc/");
    fake_pmu.atom_share = 0;
    g_autoptr(Run) big = count("cycles,instructions", NULL);
    assert_absent(big, "cpu_atom/cycles/", COUNT_NOT_COUNTED, "core type");
    assert_metric(big, "ipc", 1.5);
    fake_pmu_stop();
}

static double slots_rate(const struct perf_event_attr *attr) {
    static const double shares[] = {2, 1, 1, 6, 0.5, 0.8, 0.7, 4.5};
    if (attr->type != PERF_TYPE_RAW) return 1;
    return attr->config == FAKE_SLOTS ? 10 : (attr->config & 0xff) ? 0.1 : shares[(attr->config >> 8) - 0x80];
}

static void test_slots_lead(void) {
    fake_pmu_start("GenuineIntel-6-8F-8", false);
    fake_pmu_add_slots("cpu");
    fake_pmu.rate = slots_rate;
    g_autoptr(Run) run = count(NULL, "TopdownL2");
    g_assert_cmpuint(groups_used, ==, 1);
    assert_metric(run, "frontend_bound", 0.09);
    assert_metric(run, "bad_speculation", 0.11);
    assert_metric(run, "memory_bound", 0.45);
    assert_metric(run, "light_operations", 0.15);
    const char *lists[] = {"topdown-retiring", "{cycles,topdown-retiring}", "{topdown-retiring,slots}"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(Run) by_name = count(lists[i], NULL);
        assert_count(by_name, "topdown-retiring", 2e9, SOURCE_COUNTED);
        assert_count(by_name, "slots", 10e9, SOURCE_COUNTED);
    }
    fake_pmu_stop();
}

/* A thread with 2 cycles a nanosecond, whose sibling is always busy. */
static double skylake_rate(const struct perf_event_attr *attr) {
    switch (attr->type == PERF_TYPE_RAW ? attr->config : 0) {
    case 0x023c: return 0;   /* cycles with one thread active */
    case 0x019c: return 0.8; /* slots that the front end left empty */
    case 0x010e: return 1.4; /* issued */
    case 0x02c2: return 1;   /* retired */
    case 0x010d: return 0.1; /* cycles of recovery */
    default: return 2;
    }
}

static void test_smt_correction(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu.rate = skylake_rate;
    g_autoptr(Run) alone = count(NULL, "TopdownL1");
    assert_metric(alone, "retiring", 0.125);
    fake_pmu_write("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0-1");
    g_autoptr(Run) shared = count(NULL, "TopdownL1");
    assert_metric(shared, "retiring", 0.25);
    assert_metric(shared, "frontend_bound", 0.2);
    assert_metric(shared, "bad_speculation", 0.2);
    assert_metric(shared, "backend_bound", 0.35);
    fake_pmu_stop();
}

static void test_shared_devices_are_summed(void) {
    fake_pmu_start(SKYLAKE, false);
    const char *files[][2] = {{"type", "20"},
                              {"cpumask", "0,1"},
                              {"format/event", "config:0-7"},
                              {"events/cas_count_read", "event=4"},
                              {"events/cas_count_read.scale", "6.103515625e-5"},
                              {"events/cas_count_read.unit", "MiB"},
                              {"events/cas_count_write", "event=5"},
                              {"events/cas_count_write.scale", "6.103515625e-5"}};
    for (size_t i = 0; i < 3 * G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strdup_printf("uncore_imc_%zu/%s", i % 3, files[i / 3][0]);
        fake_pmu_write(path, files[i / 3][1]);
    }
    g_autoptr(Run) run = count(NULL, "dram_bandwidth");
    assert_count(run, "uncore_imc/cas_count_read/", 6 * 3e6 * 64 / MIB, SOURCE_COUNTED);
    g_assert_cmpstr(count_find(run->counts, "uncore_imc/cas_count_read/")->unit, ==, "MiB");
    assert_metric(run, "dram_bandwidth", 2 * 6 * 3e6 * 64 / 1e9);
    fake_pmu_stop();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counting/health", test_health);
    g_test_add_func("/counting/basic", test_basic_counters);
    g_test_add_func("/counting/nothing", test_four_kinds_of_nothing);
    g_test_add_func("/counting/watchdog", test_groups_leave_room_for_the_watchdog);
    g_test_add_func("/counting/ratios", test_a_ratio_comes_from_one_group);
    g_test_add_func("/counting/passes", test_passes_in_place_of_multiplexing);
    g_test_add_func("/counting/pinned", test_pinned_and_precise);
    g_test_add_func("/counting/hybrid", test_hybrid);
    g_test_add_func("/counting/slots", test_slots_lead);
    g_test_add_func("/counting/smt", test_smt_correction);
    g_test_add_func("/counting/devices", test_shared_devices_are_summed);
    return g_test_run();
}
