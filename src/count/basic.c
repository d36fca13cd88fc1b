#include "count/basic.h"

#include "count/count_aggregator.h"
#include "count/trial.h"

struct BasicCounters {
    Pmus *pmus;
    Plan *plan;
    Target *target;
    Counters *counters;
};

CounterAccess counters_probe(const char **reason) {
    static CoreHealth health;
    static bool probed;
    if (!probed) {
        g_autoptr(Pmus) pmus = pmus_create();
        FOR_EACH (const Pmu, core, pmus->cores)
            if (!core_index || health.access != COUNTERS_WORK) health = core_health(pmus, core);
        probed = true;
    }
    if (reason && health.reason) *reason = health.reason;
    return health.access;
}

static void basic_counters_destroy(BasicCounters *basic) {
    if (basic->counters) counters_close(basic->counters);
    target_destroy(basic->target);
    plan_destroy(basic->plan);
    pmus_destroy(basic->pmus);
    g_free(basic);
}

/* Beside cycles and instructions these take four counters, which every CPU has. */
static Plan *basic_plan(Pmus *pmus) {
    static const char *const metrics[] = {"branch_mpki", "l1d_mpki", "llc_mpki", "dtlb_mpki"};
    Plan *plan = plan_create(pmus, false);
    events_parse(pmus, "cycles,instructions", plan->events, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) plan_add_metric(plan, metrics[i], &(const char *){NULL});
    plan_arrange(plan, true);
    return plan;
}

BasicCounters *basic_counters_open(const pid_t *threads, size_t count, bool from_exec) {
    if (counters_probe(NULL) != COUNTERS_WORK) return NULL;
    BasicCounters *basic = g_new0(BasicCounters, 1);
    basic->pmus = pmus_create();
    basic->plan = basic_plan(basic->pmus);
    basic->target = target_create(BY_NOTHING, true);
    for (size_t i = 0; i < count; i++) target_add_thread(basic->target, threads[i]);
    basic->counters = counters_open(basic->plan, basic->target, 0, from_exec, NULL);
    if (!basic->counters) g_clear_pointer(&basic, basic_counters_destroy);
    return basic;
}

void basic_counters_start(BasicCounters *counters) {
    if (counters) counters_start(counters->counters);
}

void basic_counters_finish(BasicCounters *counters, Run *run) {
    if (!counters) return;
    g_autoptr(GArray) readings = counters_read(counters->counters);
    CountAggregator *aggregator = count_aggregator_create(counters->plan, counters->target);
    count_aggregator_add(aggregator, readings, (Times){run->elapsed_s, run->user_s, run->kernel_s});
    count_aggregator_total(aggregator, run->counts, run->metrics);
    count_aggregator_destroy(aggregator);
    basic_counters_destroy(counters);
}
