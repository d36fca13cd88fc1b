/* `check --counters` on a kernel whose counters give what a real CPU's would for each loop, or fail to. */
#include "support/fake_pmu.h"

#include "bench/counter_trials.h"

#include <string.h>

enum { LOOPS = 5, STEPS = 1000000 };

/* For each step, on a Zen 4, which has 6 slots a cycle. */
typedef struct {
    double cycles, instructions, branches, mispredicts, l1d, dtlb, dram, retired, dispatched, front_slots, back_slots;
} Step;

static const Step steps[LOOPS] = {
    {32, 18, 1, 0, 0, 0, 0, 17, 17, 2, 173},      {2, 10, 1, 0, 0, 0, 0, 9, 9, 1, 2},
    {12, 4.5, 2, 0.5, 0, 0, 0, 4, 30, 38, 4},     {200, 1.2, 0.1, 0, 1.5, 0.9, 0.5, 1, 1, 0, 1199},
    {400, 1.2, 0.1, 0, 1, 0, 0.9, 1, 1, 0, 2399},
};

static Step now;
static double scale_of_mispredicts, scale_of_dispatches;

static double rate(const struct perf_event_attr *attr) {
    const double generic[] = {now.cycles, now.instructions, NAN,
                              NAN,        now.branches,     now.mispredicts * scale_of_mispredicts};
    const uint32_t config = (uint32_t)attr->config;
    if (attr->type == PERF_TYPE_HARDWARE) return config < G_N_ELEMENTS(generic) ? generic[config] : NAN;
    if (attr->type == PERF_TYPE_HW_CACHE) return (config & 0xff) == PERF_COUNT_HW_CACHE_DTLB ? now.dtlb : now.l1d;
    switch (attr->config) {
    case 0x4843: return now.dram;
    case 0xc1: return now.retired;
    case 0x7aa: return now.dispatched * scale_of_dispatches;
    case 0x1000001a0: return now.front_slots;
    case 0x100001ea0: return now.back_slots;
    default: return 1;
    }
}

static KnownLoop loops[LOOPS + 1];

static double run_step(LoopData *data) {
    now = steps[data->chain.links];
    fake_pmu_run(STEPS * 1e-9);
    return STEPS;
}

#define PREPARE(index)                                                                                                \
    static bool prepare_##index(LoopData *data, const Machine *machine G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) { \
        data->chain.links = index;                                                                                    \
        return true;                                                                                                  \
    }
PREPARE(0)
PREPARE(1)
PREPARE(2)
PREPARE(3)
PREPARE(4)

static void start(void) {
    fake_pmu_start("AuthenticAMD-25-61-2", false);
    fake_pmu.rate = rate;
    now = steps[0];
    scale_of_mispredicts = scale_of_dispatches = 1;
    typeof(prepare_0) *const preparations[LOOPS] = {prepare_0, prepare_1, prepare_2, prepare_3, prepare_4};
    g_assert_null(known_loops[LOOPS].name);
    memcpy(loops, known_loops, sizeof loops);
    for (int i = 0; i < LOOPS; i++) loops[i].prepare = preparations[i], loops[i].run = run_step;
}

/* The names of those with that verdict. */
static void assert_verdicts(Trust trust, const char *wanted) {
    g_autoptr(Run) run = run_create("check");
    run->counter_check = schema_create(&counter_check_schema);
    g_assert_true(counter_trials_run(loops, run, NULL));
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const CounterReading, reading, run->counter_check->readings)
        if (reading->trust == trust && !strstr(names->str, reading->name))
            g_string_append_printf(names, "%s;", reading->name);
    g_assert_cmpstr(names->str, ==, wanted);
}

static void test_working_counters(void) {
    start();
    assert_verdicts(TRUST_WRONG, "");
    assert_verdicts(TRUST_MISSING, "");
    fake_pmu_stop();
}

static void test_one_counter_that_lies(void) {
    start();
    scale_of_mispredicts = 0;
    assert_verdicts(TRUST_WRONG, "branch-misses;");
    scale_of_mispredicts = 2;
    assert_verdicts(TRUST_WRONG, "branch-misses;");
    scale_of_mispredicts = 1;
    scale_of_dispatches = 0;
    assert_verdicts(TRUST_WRONG, "bad_speculation;");
    fake_pmu_stop();
}

static void test_dead_counters(void) {
    start();
    fake_pmu.dead = true;
    assert_verdicts(TRUST_WRONG, "instructions;cycles;");
    assert_verdicts(TRUST_RIGHT, "");
    fake_pmu.dead = false;
    fake_pmu.dead_cycles = true;
    assert_verdicts(TRUST_WRONG, "cycles;");
    fake_pmu_stop();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counter-trials/working", test_working_counters);
    g_test_add_func("/counter-trials/lying", test_one_counter_that_lies);
    g_test_add_func("/counter-trials/dead", test_dead_counters);
    return g_test_run();
}
