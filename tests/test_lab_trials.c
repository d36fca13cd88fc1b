/* The experiments' loops and locks do what they claim, and trials become figures and counts. */
#include "support/fake_pmu.h"

#include "arch/lab_loops.h"
#include "bench/lab/entry.h"
#include "bench/lab/lock_kinds.h"
#include "bench/lab/protocol.h"

#include <float.h>
#include <string.h>
#include <unistd.h>

static void test_packets(void) {
    enum { COUNT = 12, STRIDE = 40, BYTES = (COUNT + PACKET_UNROLL) * STRIDE };
    char in[BYTES], copied[BYTES] = {0}, stored[BYTES] = {0};
    for (int i = 0; i < BYTES; i++) in[i] = (char)(1 + i % 113);
    loop_copy(&(Packets){in, copied, STRIDE, COUNT}, 3);
    loop_store(&(Packets){NULL, stored, STRIDE, COUNT}, 3);
    loop_load(&(Packets){in, NULL, STRIDE, COUNT}, 3);
    for (int i = 0; i < BYTES; i++) {
        const bool inside = i < COUNT * STRIDE;
        g_assert_cmpint(copied[i], ==, inside && i % STRIDE < 8 ? in[i] : 0);
        g_assert_cmpint(stored[i], ==, inside && i % STRIDE == 0 ? STRIDE : 0);
    }
}

static void test_stores_around_the_caches(void) {
    enum { COUNT = 3, STRIDE = 48 };
    _Alignas(16) char stored[(COUNT + 1) * STRIDE] = {0};
    loop_store_around(&(Packets){NULL, stored, STRIDE, COUNT});
    for (int i = 0; i <= COUNT * STRIDE; i += STRIDE) g_assert_cmpint(stored[i], ==, i < COUNT * STRIDE ? STRIDE : 0);
}

static void test_chains(void) {
    uint64_t word = 250, product = 1, quotient = 1;
    g_assert_cmpuint(loop_forward_whole(&word, 2), ==, 250 + 2 * CHAIN_UNROLL);
    word = 250;
    g_assert_cmpuint(loop_forward_byte(&word, 2), ==, (250 + 2 * CHAIN_UNROLL) % 256);
    g_assert_cmpuint(loop_forward_indexed((uint64_t[]){250, 0}, 2), ==, 250 + 2 * CHAIN_UNROLL);
    const uint64_t top = UINT64_C(1) << 63;
    for (int i = 0; i < 2 * CHAIN_UNROLL; i++) {
        product = product * 7 | top;
        quotient = quotient / 7 | top;
    }
    g_assert_cmpuint(loop_multiply(1, 7, top, 2), ==, product);
    g_assert_cmpuint(loop_divide(1, 7, top, 2), ==, quotient);
    uint32_t words = 1;
    for (int i = 0; i < 2 * CHAIN_UNROLL; i++) words = words / 7 | 1 << 23;
    g_assert_cmpuint(loop_divide_words(1, 7, 1 << 23, 2), ==, words);
    g_assert_cmpuint(loop_divide_apart(top, 7, 2), ==, top / 7);
    g_assert_cmpfloat(loop_divide_reals(1, 2, 4, 1), ==, pow(8, -CHAIN_UNROLL / 2.0));
    g_assert_cmpfloat(loop_divide_reals_apart(3, 4, 2), ==, 0.75);
    g_assert_cmpfloat(loop_scale(1, 2, 3, 1), ==, pow(6, CHAIN_UNROLL / 2.0));
    g_assert_cmpint(fpclassify(loop_scale(DBL_MIN / 16, 0.75, 1 / 0.75, 10000)), ==, FP_SUBNORMAL);
}

static void test_flags(void) {
    const uint8_t flags[] = {1, 0, 0, 7, 1, 0, 255, 1};
    g_assert_cmpuint(loop_branch(flags, 7, 3), ==, 12);
    g_assert_cmpuint(loop_branchless(flags, 7, 3), ==, 12);
}

/* Three threads on each of two CPUs: the next in a queue is mostly one that is not running. */
static void test_locks_exclude_and_end(void) {
    g_autoptr(Cpus) usable = team_usable_cpus();
    const int a = cpus_first(usable), b = cpus_last(usable);
    for (int threads = 2; threads <= 6; threads += 4) {
        g_autoptr(Team) team = team_create((const int[]){a, b, a, b, a, b}, threads, NULL);
        for (LockKind kind = 0; kind < LOCK_KINDS; kind++) {
            LockFight fight = {0};
            while (fight.acquisitions == 0) fight = lock_fight(kind, team, 0.05);
            g_assert_cmpuint(fight.lost, ==, 0);
            g_assert_true(fight.fairness >= 0 && fight.fairness <= 1 && fight.worst_wait_s > 0);
        }
    }
}

/* A thousand units that claim to take this many ns each. The fourth trial is disturbed. */
static Effort scripted(void *setup, double seconds G_GNUC_UNUSED) {
    double *script = setup, ns = script[0];
    fake_pmu_run(ns * 1e-6);
    return (Effort){1000, ns * 1e-6 * (++script[1] == 4 ? 50 : 1)};
}

static double rate_of(const struct perf_event_attr *attr) {
    if (attr->type == PERF_TYPE_HW_CACHE) return attr->config == (PERF_COUNT_HW_CACHE_L1D | 1 << 16) ? 0.25 : NAN;
    return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_INSTRUCTIONS ? 3 : 2;
}

static void assert_count(const Condition *condition, const char *name, double value) {
    const Quantity count = quantity_named(condition->counts, name);
    g_assert_cmpfloat_with_epsilon(count.value, value, 1e-3);
    g_assert_cmpint(count.source, ==, SOURCE_COUNTED);
}

static void test_figures_and_counts(void) {
    g_autoptr(Cpus) cpus = team_usable_cpus();
    fake_pmu_start("AuthenticAMD-23-31-0", false);
    fake_pmu.counters = 2; /* too few for one pass */
    fake_pmu.rate = rate_of;
    g_autofree char *task = g_strdup_printf("/proc/%d/task/4242/comm", getpid());
    fake_pmu_write(task, "cpuwhy");
    g_autoptr(Run) run = run_create("lab");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_destroy);
    Lab lab = {protocol_describe(protocol_named("stride"), run),
               .cpus = cpus,
               .budget_s = 1e-9,
               .events = protocol_named("stride")->events,
               .warnings = run->warnings,
               .entries = entries};
    const Condition *fast = lab_add_contest(&lab, "fast", NAN, scripted, (double[]){4, 0}, 2 * sizeof(double));
    const Condition *slow = lab_add_contest(&lab, "slow", NAN, scripted, (double[]){40, 0}, 2 * sizeof(double));
    g_assert_true(lab_measure(&lab, NULL));
    g_assert_cmpint(fast->trials, ==, BATCHES);
    g_assert_cmpfloat_with_epsilon(quantity_named(fast->figures, "ns").high, 4, 1e-6);
    g_assert_cmpfloat_with_epsilon(quantity_named(slow->figures, "ns").value, 40, 1e-6);
    g_assert_null(lab.experiment->uncounted);
    assert_count(fast, "cycles", 8);
    assert_count(slow, "instructions", 120);
    assert_count(slow, "L1-dcache-load-misses", 10);
    g_assert_cmpuint(slow->counts->len, ==, 3);
    g_assert_cmpuint(run->warnings->len, ==, 1);
    g_assert_nonnull(strstr(run->warnings->pdata[0], "dTLB-load-misses was not counted"));
    fake_pmu_stop();
}

static void test_obstacles(void) {
    fake_pmu_start("AuthenticAMD-23-31-0", false);
    static const char *const siblings[] = {"0,2", "1,3", "0,2", "1,3"};
    for (int cpu = 0; cpu < 4; cpu++) {
        g_autofree char *path = g_strdup_printf(CPU_ROOT "/cpu%d/topology/thread_siblings_list", cpu);
        fake_pmu_write(path, siblings[cpu]);
    }
    static const struct {
        const char *name, *cpus;
        bool chosen;
        const char *obstacle;
    } rows[] = {{"smt", "0-3"},           {"smt", "0-1", false, "SMT"},
                {"smt", "0-1", true},     {"smt", "1", true, "only CPU 1"},
                {"sharing", "0-1"},       {"sharing", "0,2", false, "threads of one"},
                {"sharing", "0,2", true}, {"locks", "3", true, "only CPU 3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Cpus) cpus = cpus_from_list(rows[i].cpus);
        g_autofree char *obstacle = protocol_named(rows[i].name)->obstacle(&(Machine){0}, cpus, rows[i].chosen);
        g_assert_true(rows[i].obstacle ? obstacle && strstr(obstacle, rows[i].obstacle) : !obstacle);
    }
    fake_pmu_stop();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lab/packets", test_packets);
    g_test_add_func("/lab/stores-around", test_stores_around_the_caches);
    g_test_add_func("/lab/chains", test_chains);
    g_test_add_func("/lab/flags", test_flags);
    g_test_add_func("/lab/locks-exclude-and-end", test_locks_exclude_and_end);
    g_test_add_func("/lab/figures-and-counts", test_figures_and_counts);
    g_test_add_func("/lab/obstacles", test_obstacles);
    return g_test_run();
}
