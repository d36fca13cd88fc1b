#include "jobs/mem.h"

#include "base/units.h"
#include "bench/modes.h"
#include "bench/survey.h"
#include "jobs/calibration_cache.h"
#include "jobs/mem_delays.h"
#include "jobs/surroundings.h"
#include "machine/describe.h"

#include <string.h>

static const TestSteps *const tests[TEST_COUNT] = {
    [TEST_IDLE_LATENCY] = &idle_latency_test,
    [TEST_LATENCY_MATRIX] = &latency_matrix_test,
    [TEST_PEAK_INJECTION_BANDWIDTH] = &peak_injection_test,
    [TEST_MAX_BANDWIDTH] = &max_bandwidth_test,
    [TEST_BANDWIDTH_MATRIX] = &bandwidth_matrix_test,
    [TEST_LOADED_LATENCY] = &loaded_latency_test,
    [TEST_C2C_LATENCY] = &c2c_latency_test,
    [TEST_KERNEL] = &kernel_test,
};

static bool choose_delays(MemPlan *plan, GError **error) {
    const MemRequest *request = plan->request;
    if (request->delay_file) return (plan->delays = delays_read(request->delay_file, error));
    if (!request->delay.given) return true;
    plan->delays = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(plan->delays, request->delay.value);
    return true;
}

static void chart_matrix(GPtrArray *charts, const MemoryTest *test) {
    const bool of_latency = test->mode == TEST_LATENCY_MATRIX;
    const double scale = of_latency ? 1 : 1e-9;
    Chart *chart = chart_add(charts, CHART_HEAT, memory_mode_names[test->mode],
                             of_latency ? "Latency to each node's memory" : "Bandwidth to each node's memory");
    chart->x = axis_named("memory node", NULL, false);
    chart->y = axis_named(of_latency ? "latency" : "bandwidth", of_latency ? "ns" : "GB/s", false);
    chart->method = g_strdup(TRIALS_METHOD);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    FOR_EACH (const MemoryResult, result, test->results) {
        const int row = (int)(test->every_cpu && of_latency ? result->cpu : result->node);
        g_autofree char *name = g_strdup_printf(test->every_cpu && of_latency ? "CPU %d" : "node %d", row);
        Series *series = g_hash_table_lookup(rows, GINT_TO_POINTER(row)) ?: chart_add_series(chart, name);
        g_hash_table_insert(rows, GINT_TO_POINTER(row), series);
        if (series == chart->series->pdata[0]) texts_add(chart->labels, "%d", (int)result->memory_node);
        const Measured *figure = of_latency ? &result->ns : &result->bytes_per_s;
        series_add(series, NAN, figure->value * scale, figure->low * scale, figure->high * scale);
    }
}

static bool run_test(const MemPlan *plan, MemoryMode mode, GError **error) {
    MemoryTest *test = schema_append(plan->run->memory_tests, &memory_test_schema);
    test->mode = mode;
    test->huge_pages = plan->pages != PAGES_SMALL;
    test->one_per_core = plan->request->one_per_core;
    test->shared = plan->request->shared;
    test->every_cpu = plan->request->every_cpu;
    plan_report(plan, 0, "taking memory");
    if (!tests[mode]->run(plan, test, error)) return false;
    if (mode == TEST_LATENCY_MATRIX || mode == TEST_BANDWIDTH_MATRIX) chart_matrix(plan->run->charts, test);
    return true;
}

static void warn_of_small_defaults(const MemPlan *plan) {
    const int threads = cpus_count(plan->cpus);
    if (!plan->request->bytes && !plan_reaches_dram(plan, plan_dram_bytes(plan, threads), threads))
        texts_add(plan->run->warnings,
                  "Only %s of memory is free, so the buffers are small, and the caches may show in these figures.",
                  format_bytes(plan->room).text);
}

static bool run_tests(MemPlan *plan, int count, GError **error) {
    const bool *wanted = plan->request->modes;
    for (MemoryMode mode = 0; mode < TEST_COUNT; mode++)
        if (wanted[mode] && !tests[mode]->check(plan, error)) return false;
    warn_of_small_defaults(plan);
    plan->to = 0;
    for (MemoryMode mode = 0; mode < TEST_COUNT; mode++) {
        if (!wanted[mode]) continue;
        plan->from = plan->to;
        plan->to += 1.0 / count;
        if (!run_test(plan, mode, error)) return false;
    }
    return true;
}

static bool is_rationed(const MemPlan *plan) {
    return plan->run->machine->cpu_quota < cpus_count(plan->cpus);
}

/* Figures from a chosen corner of the machine, or from a hurried look, would mislead every later diagnosis. */
static bool stands_for_machine(const MemPlan *plan) {
    const MemRequest *request = plan->request;
    const bool restricted = request->cpu.given || request->cpu_list || request->cpu_mask || request->bytes ||
                            plan->node != ANY_NODE || plan->vector_bytes || request->seconds > 0;
    return !restricted && !is_rationed(plan) && calibration_level(plan->run->calibration, "DRAM");
}

static bool run_survey(MemPlan *plan, GError **error) {
    Run *run = plan->run;
    plan->pages = MAX(plan->pages, PAGES_HUGE);
    if (!plan->request->cpu.given && !cpus_has(plan->cpus, plan->cpu)) plan->cpu = cpus_first(plan->cpus);
    if (!survey_check(plan, error) || !survey_run(plan, error)) return false;
    calibration_stamp(run->calibration, run->machine);
    g_autoptr(GError) trouble = NULL;
    if (stands_for_machine(plan) && !calibration_store(run->calibration, &trouble))
        texts_add(run->warnings, "These figures could not be kept for diagnosis: %s.", trouble->message);
    return true;
}

Run *mem_job(const MemRequest *request, Progress progress, GError **error) {
    g_autoptr(Run) run = run_create("mem");
    run->machine = machine_describe(0, DETAIL_BRIEF, NULL);
    g_auto(MemPlan) plan = {0};
    if (!plan_init(&plan, request, run, error) || !choose_delays(&plan, error)) return NULL;
    plan.progress = progress;
    int count = 0;
    for (MemoryMode mode = 0; mode < TEST_COUNT; mode++) count += request->modes[mode];
    const bool measured = count ? run_tests(&plan, count, error) : run_survey(&plan, error);
    if (progress) progress(1, "");
    if (!measured) return NULL;
    surroundings_warn_of_quota(run, plan.cpus);
    return g_steal_pointer(&run);
}
