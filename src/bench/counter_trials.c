#include "bench/counter_trials.h"

#include "count/count_aggregator.h"
#include "count/trial.h"
#include "metrics/metrics.h"

#include <unistd.h>

enum { ATTEMPTS = 3 }; /* another task or a burst of interrupts can spoil one */

/* The events are those that cpuwhy's own metrics would use on this CPU. */
typedef struct {
    const char *name, *metric;
    CountMeaning meaning;
} Subject;

static const Subject subjects[] = {
    {"instructions", NULL, MEANS_INSTRUCTIONS},
    {"cycles", NULL, MEANS_CYCLES},
    {"branches", "instructions_per_branch", MEANS_BRANCHES},
    {"branch-misses", "branch_mpki", MEANS_BRANCH_MISSES},
    {"L1d misses", "l1d_mpki", MEANS_L1D_MISSES},
    {"dTLB misses", "dtlb_mpki", MEANS_DTLB_MISSES},
    {"last-level misses", "llc_mpki", MEANS_LLC_MISSES},
};

static const char *const estimated_metrics[] = {"ipc", "branch_mpki", "l1d_mpki"};

typedef struct {
    Run *run;
    Pmus *pmus;
    const Pmu *core;
    const KnownLoop *loop;
    Plan *plan;
    LoopData *data;
} LoopTrial;

/* NULL for a top-down share. */
static const Subject *subject_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        if (g_str_equal(subjects[i].name, name)) return &subjects[i];
    return NULL;
}

/* Says whether any of the loop's expectations can be counted. */
static bool plan_loop(Plan *plan, const KnownLoop *loop) {
    const char *obstacle;
    bool any = false;
    events_parse(plan->pmus, "cycles,instructions", plan->events, NULL);
    for (const Expectation *wanted = loop->expectations; wanted->name; wanted++) {
        const Subject *subject = subject_named(wanted->name);
        any |=
            (subject && !subject->metric) || plan_add_metric(plan, subject ? subject->metric : wanted->name, &obstacle);
    }
    for (size_t i = 0; loop->estimated && i < G_N_ELEMENTS(estimated_metrics); i++)
        plan_add_metric(plan, estimated_metrics[i], &obstacle);
    plan_arrange(plan, false);
    return any;
}

/* In as many passes as the counters need, so that nothing is scaled. NULL on failure. */
static Run *count_loop(const LoopTrial *trial, double *steps, GError **error) {
    g_autoptr(Target) target = target_create(BY_NOTHING, false);
    target_add_thread(target, gettid());
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(trial->plan, target);
    for (int pass = 0; pass < trial->plan->passes; pass++) {
        g_autoptr(Counters) counters = counters_open(trial->plan, target, pass, false, error);
        if (!counters) return NULL;
        counters_start(counters);
        *steps = trial->loop->run(trial->data);
        counters_stop(counters);
        g_autoptr(GArray) readings = counters_read(counters);
        count_aggregator_add(aggregator, readings, (Times){NAN, NAN, NAN});
    }
    Run *counted = run_create("check");
    count_aggregator_total(aggregator, counted->counts, counted->metrics);
    return counted;
}

static CounterReading *add_reading(const LoopTrial *trial, const Expectation *wanted) {
    CounterReading *reading = schema_append(trial->run->counter_check->readings, &counter_reading_schema);
    reading->name = g_strdup(wanted->name);
    reading->core_type = trial->pmus->cores->len > 1 ? g_strdup(trial->core->name) : NULL;
    reading->loop = g_strdup(trial->loop->name);
    reading->least = wanted->least;
    reading->most = wanted->most;
    return reading;
}

static void read_event(const LoopTrial *trial, const Run *counted, double steps, CounterReading *reading) {
    const CountMeaning meaning = subject_named(reading->name)->meaning;
    const Count *count = counted ? count_meaning(counted->counts, meaning) : NULL;
    const CoreHealth health = core_health(trial->pmus, trial->core);
    const bool dead =
        meaning == MEANS_CYCLES ? health.dead_cycles : meaning == MEANS_INSTRUCTIONS && health.dead_instructions;
    if (dead || (health.access == COUNTERS_DEAD && (meaning == MEANS_CYCLES || meaning == MEANS_INSTRUCTIONS)))
        reading->value = 0;
    if (!count) return;
    reading->value = count->value / steps;
    reading->event = g_strdup(count->name);
}

/* A share that comes out impossible is withheld, though all of its events were counted. */
static void read_share(const Run *counted, CounterReading *reading) {
    const Metric *metric = counted ? metric_principal(counted->metrics, reading->name) : NULL;
    if (metric) reading->value = metric->value;
    if (metric || !counted || !(metric = metric_find(counted->metrics, reading->name))) return;
    if (!metric->reason || g_str_has_prefix(metric->reason, "it needs")) return;
    reading->reason = g_strdup(metric->reason);
    reading->trust = TRUST_WRONG;
}

/* Returns whether none is wrong. `counted` is NULL where the loop was not run, for that reason. */
static bool add_readings(const LoopTrial *trial, const Run *counted, double steps, const char *reason) {
    bool right = true;
    for (const Expectation *wanted = trial->loop->expectations; wanted->name; wanted++) {
        CounterReading *reading = add_reading(trial, wanted);
        if (subject_named(wanted->name))
            read_event(trial, counted, steps, reading);
        else
            read_share(counted, reading);
        if (!isnan(reading->value))
            reading->trust =
                reading->value >= wanted->least && reading->value <= wanted->most ? TRUST_RIGHT : TRUST_WRONG;
        else if (!reading->reason)
            reading->reason = g_strdup(reason ?: core_health(trial->pmus, trial->core).reason ?: "this machine does not count it");
        right &= reading->trust != TRUST_WRONG;
    }
    return right;
}

static void add_counted_side(const LoopTrial *trial, const Run *counted) {
    for (size_t i = 0; trial->loop->estimated && i < G_N_ELEMENTS(estimated_metrics); i++) {
        const Metric *metric = metric_principal(counted->metrics, estimated_metrics[i]);
        if (!metric) continue;
        EstimateCheck *estimate = schema_append(trial->run->counter_check->estimates, &estimate_check_schema);
        estimate->metric = g_strdup(estimated_metrics[i]);
        estimate->loop = g_strdup(trial->loop->name);
        estimate->counted = metric->value;
    }
}

static bool attempt_loop(const LoopTrial *trial, bool for_estimates, GError **error) {
    GPtrArray *readings = trial->run->counter_check->readings;
    const guint before = readings->len;
    for (int attempt = 1;; attempt++) {
        double steps = NAN;
        g_autoptr(Run) counted = count_loop(trial, &steps, error);
        if (!counted) return false;
        g_ptr_array_set_size(readings, (int)before);
        if (!add_readings(trial, counted, steps, NULL) && attempt < ATTEMPTS) continue;
        if (for_estimates) add_counted_side(trial, counted);
        return true;
    }
}

static bool try_loop(LoopTrial trial, bool for_estimates, GError **error) {
    g_autoptr(Plan) plan = trial.plan = plan_create(trial.pmus, false);
    g_auto(LoopData) data = {0};
    g_autoptr(GError) obstacle = NULL;
    trial.data = &data;
    if (plan_loop(plan, trial.loop) &&
        (!trial.loop->prepare || trial.loop->prepare(&data, trial.run->machine, &obstacle)))
        return attempt_loop(&trial, for_estimates, error);
    add_readings(&trial, NULL, NAN, obstacle ? obstacle->message : NULL);
    return true;
}

/* A kind of core's events count only while the thread is on it. */
static bool move_to(const Pmu *core, const Cpus *allowed) {
    g_autoptr(Cpus) cpus = cpus_copy(allowed);
    if (!cpus_is_empty(core->cpus)) cpus_keep(cpus, core->cpus);
    return !cpus_is_empty(cpus) && affinity_set(0, cpus);
}

/* The estimates are of the cores that the scheduler gives a busy thread, which on Intel's hybrids are the large ones.
 */
static bool try_core(Run *run, Pmus *pmus, const Pmu *core, const KnownLoop *loops, GError **error) {
    const bool for_estimates = pmus->cores->len == 1 || g_str_equal(core->name, "cpu_core");
    for (const KnownLoop *loop = loops; loop->name; loop++)
        if (!try_loop((LoopTrial){run, pmus, core, loop}, for_estimates, error)) return false;
    return true;
}

bool counter_trials_run(const KnownLoop *loops, Run *run, GError **error) {
    g_autoptr(Pmus) pmus = pmus_create();
    CounterCheck *check = run->counter_check;
    Cpus allowed;
    if (!affinity_get(0, &allowed)) return fail_errno(error, "cannot read this thread's CPUs");
    const char *obstacle = "this process may run on none of the CPUs that have counters";
    bool good = true;
    FOR_EACH (const Pmu, core, pmus->cores) {
        affinity_set(0, &allowed);
        const CoreHealth health = core_health(pmus, core);
        if (health.access == COUNTERS_ABSENT || health.access == COUNTERS_REFUSED)
            obstacle = health.reason;
        else if (move_to(core, &allowed))
            good = good && try_core(run, pmus, core, loops, error);
        else
            texts_add(run->warnings, "%s was not tried: this process may not run on its CPUs.", core->name);
    }
    affinity_set(0, &allowed);
    if (!check->readings->len) check->obstacle = g_strdup(obstacle);
    return good;
}
