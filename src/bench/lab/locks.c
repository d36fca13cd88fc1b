/* Four locks, with from one thread to twice as many as there are CPUs. */
#include "base/reals.h"
#include "bench/lab/lock_kinds.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"
#include "bench/trials.h"

#define THROUGHPUT "millions_per_s"
#define FAIRNESS "fairness"
#define WORST_WAIT "worst_wait_us"

/* Threads that share a CPU need several time slices to show how they fare, so they get the others' spare time. */
#define SHARED_CPU_LENGTH 3.5
#define OWN_CPU_LENGTH 0.5

typedef struct {
    LockKind kind;
    Team *team;
    double length; /* of its trials, against the usual */
    Condition *condition;
    GArray *fairness, *worst_wait_us; /* of each trial */
} Record;

static void record_free(void *pointer) {
    Record *record = pointer;
    g_array_unref(record->fairness);
    g_array_unref(record->worst_wait_us);
    g_free(record);
}

static Effort contest(void *context, double seconds) {
    const Record *record = context;
    const LockFight fight = lock_fight(record->kind, record->team, record->length * seconds);
    reals_add(record->fairness, fight.fairness);
    reals_add(record->worst_wait_us, fight.worst_wait_s * 1e6);
    return (Effort){fight.acquisitions, fight.seconds};
}

/* Whole cores are used before their other threads, and then every CPU again. */
static Team *team_of(const Cpus *cpus, int threads, GError **error) {
    g_autoptr(Cpus) cores = team_one_per_core(cpus);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    while ((int)order->len < threads) {
        for (EACH_CPU(cpu, cores)) g_array_append_val(order, cpu);
        for (EACH_CPU(cpu, cpus))
            if (!cpus_has(cores, cpu)) g_array_append_val(order, cpu);
    }
    return team_create((const int *)order->data, threads, error);
}

/* 1, 2, 4, 16, 64, ..., all the CPUs, and twice that. */
static int next_thread_count(int threads, int cpus) {
    return threads >= cpus ? 2 * threads : MIN(threads * (threads < 4 || cpus <= 16 ? 2 : 4), cpus);
}

static void add_over_trials(Condition *condition, const char *name, GArray *values) {
    const Spread spread = spread_of(reals_values(values), values->len);
    quantity_add(condition->figures, name, spread.median, spread.low, spread.high, SOURCE_COUNTED);
}

static void add_figures(const Record *record) {
    const Quantity ns = quantity_named(record->condition->figures, "ns");
    quantity_add(record->condition->figures, THROUGHPUT, 1e3 / ns.value, 1e3 / ns.high, 1e3 / ns.low, ns.source);
    add_over_trials(record->condition, FAIRNESS, record->fairness);
    add_over_trials(record->condition, WORST_WAIT, record->worst_wait_us);
}

static bool measure(Lab *lab, GError **error) {
    const int cpus = cpus_count(lab->cpus);
    g_autoptr(GPtrArray) teams = g_ptr_array_new_with_free_func((GDestroyNotify)team_destroy);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(record_free);
    for (int threads = 1; threads <= 2 * cpus; threads = next_thread_count(threads, cpus)) {
        Team *team = team_of(lab->cpus, threads, error);
        if (!team) return false;
        g_ptr_array_add(teams, team);
        for (LockKind kind = 0; kind < LOCK_KINDS; kind++) {
            Record record = {kind, team,           threads > cpus ? SHARED_CPU_LENGTH : OWN_CPU_LENGTH,
                             NULL, reals_create(), reals_create()};
            record.condition = lab_add_contest(lab, lock_names[kind], threads, contest, &record, sizeof record);
            g_ptr_array_add(records, g_memdup2(&record, sizeof record));
        }
    }
    lab->experiment->cpus = cpus_to_list(lab->cpus);
    if (!lab_measure(lab, error)) return false;
    FOR_EACH (const Record, record, records) add_figures(record);
    return true;
}

/* The most threads that were run are two for each CPU. */
static int cpus_used(const Experiment *experiment) {
    double most = 0;
    FOR_EACH (const Condition, condition, experiment->conditions) most = fmax(most, condition->x);
    return (int)most / 2;
}

typedef struct {
    const char *figure, *name, *title, *axis, *unit;
    ChartKind kind;
    const char *highest, *lowest; /* what is said of the locks at each end */
} Aspect;

static const Aspect aspects[] = {
    {THROUGHPUT, "locks", "Throughput", "acquisitions", "millions a second", CHART_BARS, "fastest", "slowest"},
    {FAIRNESS, "locks-fairness", "Fairness", "the fewest turns that a thread got, over the most", NULL, CHART_HEAT,
     "fairest", "least fair"},
    {WORST_WAIT, "locks-wait", "Worst wait", "the longest that a thread went without the lock in a trial", "us",
     CHART_HEAT, "worst", "best"},
};

/* Names the lock at one end, with every other that is not shown to differ from it and is shown to from the far end. */
static void say_end(GString *text, const Quantity figures[LOCK_KINDS], LockKind end, LockKind far_end) {
    const Contrast direction = contrast(figures[end], figures[far_end]);
    g_string_append_printf(text, "%s at %s", lock_names[end], format_rounded(figures[end].value).text);
    for (LockKind kind = 0; kind < LOCK_KINDS; kind++)
        if (kind != end && contrast(figures[end], figures[kind]) != direction &&
            contrast(figures[kind], figures[far_end]) == direction)
            g_string_append_printf(text, " or %s at %s", lock_names[kind], format_rounded(figures[kind].value).text);
}

static void say_ranking(GString *text, const Experiment *experiment, const Aspect *aspect, int threads) {
    Quantity figures[LOCK_KINDS];
    LockKind top = 0, bottom = 0;
    for (LockKind kind = 0; kind < LOCK_KINDS; kind++) {
        figures[kind] = experiment_figure(experiment, lock_names[kind], threads, aspect->figure);
        if (figures[kind].value > figures[top].value) top = kind;
        if (figures[kind].value < figures[bottom].value) bottom = kind;
    }
    const Contrast found = contrast(figures[top], figures[bottom]);
    if (found != CONTRAST_HIGHER) {
        g_string_append(text, found == CONTRAST_ALIKE ? "the locks are alike.\n"
                                                      : "it is too noisy to tell the locks apart.\n");
        return;
    }
    g_string_append_printf(text, "the %s is ", aspect->highest);
    say_end(text, figures, top, bottom);
    g_string_append_printf(text, ", and the %s is ", aspect->lowest);
    say_end(text, figures, bottom, top);
    g_string_append(text, ".\n");
}

static void conclude(const Experiment *experiment, Run *run) {
    const int cpus = cpus_used(experiment);
    for (const Aspect *aspect = aspects; aspect < aspects + G_N_ELEMENTS(aspects); aspect++) {
        Chart *chart = lab_chart(experiment, run, aspect->kind, aspect->name, aspect->title);
        g_free(chart->y.name);
        g_free(chart->y.unit);
        chart->y = axis_named(aspect->axis, aspect->unit, false);
        for (LockKind kind = 0; kind < LOCK_KINDS; kind++)
            chart_add_conditions(chart, experiment, lock_names[kind], aspect->figure);
        GString *text = g_string_new(NULL);
        for (int each = 1; each <= 2; each++) {
            g_string_append_printf(text, "With %d threads on %d CPUs, ", each * cpus, cpus);
            say_ranking(text, experiment, aspect, each * cpus);
        }
        chart_conclude(chart, text);
    }
}

const Protocol locks_protocol = {
    .name = "locks",
    .summary = "throughput, fairness and worst wait of four locks, by thread count",
    .unit = "acquisition",
    .varies = "threads",
    .events = "L1-dcache-load-misses",
    .obstacle = lacks_two_cores,
    .measure = measure,
    .conclude = conclude,
};
