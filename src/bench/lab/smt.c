/* What the other thread of a core takes from this one. */
#include "arch/lab_loops.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"
#include "linux/clock.h"

#include <unistd.h>

enum { BURST = 1024 };
enum { IDLE, POLLING, BUSY, STATES };
static const char *const states[STATES] = {"idle", "polling", "busy"};

static void run_chain(uint64_t rounds) {
    loop_multiply(1, 7, 1, rounds);
}

/* One leaves the core nearly empty, and the other fills it. */
enum { WIDE, CHAIN, WORKLOADS };
static const struct {
    const char *name, *phrase;
    void (*loop)(uint64_t rounds);
} workloads[WORKLOADS] = {{"wide", "code that fills the core", loop_independent},
                          {"chain", "a chain of dependent steps", run_chain}};

typedef struct {
    Team *team;
    int workload, state;
    Effort effort;
} Setup;

/* A sibling that returns at once leaves its CPU to the kernel's idle loop. */
HOT_LOOP static void disturb(const Member *member, int state) {
    while (state == POLLING && !member_must_stop(member)) spin_politely();
    while (state == BUSY && !member_must_stop(member)) loop_independent(BURST);
}

static void work(const Member *member, void *context) {
    Setup *setup = context;
    if (member->index > 0) {
        disturb(member, setup->state);
        return;
    }
    const double start = now_s();
    uint64_t bursts = 0;
    for (; !member_must_stop(member); bursts++) workloads[setup->workload].loop(BURST);
    setup->effort = (Effort){(double)bursts * BURST * CHAIN_UNROLL, now_s() - start};
}

static Effort contest(void *context, double seconds) {
    Setup *setup = context;
    team_run_for(setup->team, seconds, work, setup);
    return setup->effort;
}

static void note_thread(const Member *member, void *thread) {
    if (member->index == 0) *(pid_t *)thread = gettid();
}

/* Two of the CPUs that the kernel lists as threads of one core. */
static bool find_siblings(const Cpus *cpus, int pair[2]) {
    for (EACH_CPU(cpu, cpus)) {
        g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
        cpus_keep(core, cpus);
        pair[0] = cpu;
        pair[1] = cpus_next(core, cpu);
        if (pair[1] >= 0) return true;
    }
    pair[0] = cpus_first(cpus);
    pair[1] = cpus_last(cpus);
    return false;
}

static char *obstacle(const Machine *machine, const Cpus *cpus, bool chosen) {
    int pair[2];
    if (find_siblings(cpus, pair) || (chosen && cpus_count(cpus) == 2)) return NULL;
    g_autofree char *list = cpus_to_list(cpus);
    if (pair[0] == pair[1]) return g_strdup_printf("it needs two threads of one core, and may use only CPU %s", list);
    g_autofree char *doubt =
        g_strdup_printf("; a VM's host may share cores without saying so, which --cpus %d,%d tests", pair[0], pair[1]);
    return g_strdup_printf("it needs two threads of one core (SMT), and the kernel lists none among CPUs %s%s", list,
                           machine->hypervisor ? doubt : "");
}

static char *condition_name(int workload, int state) {
    return g_strdup_printf("%s, sibling %s", workloads[workload].name, states[state]);
}

static bool measure(Lab *lab, GError **error) {
    int pair[2];
    if (!find_siblings(lab->cpus, pair))
        texts_add(lab->warnings, "The kernel lists CPUs %d and %d as separate cores.", pair[0], pair[1]);
    g_autoptr(Team) team = team_create(pair, 2, error);
    if (!team) return false;
    team_run(team, note_thread, &lab->counted_thread);
    lab->experiment->cpus = g_strdup_printf("%d,%d", pair[0], pair[1]);
    for (int workload = 0; workload < WORKLOADS; workload++)
        for (int state = 0; state < STATES; state++) {
            g_autofree char *name = condition_name(workload, state);
            lab_add_contest(lab, name, NAN, contest, &(Setup){team, workload, state}, sizeof(Setup));
        }
    return lab_measure(lab, error);
}

static Quantity ns_beside(const Experiment *experiment, int workload, int state) {
    g_autofree char *name = condition_name(workload, state);
    return ns_of(experiment, name, NAN);
}

static void say_workload(GString *text, const Experiment *experiment, int workload) {
    const Quantity idle = ns_beside(experiment, workload, IDLE);
    g_string_append_printf(text, "Beside a busy sibling, %s ", workloads[workload].phrase);
    say_contrast(text, ns_beside(experiment, workload, BUSY), idle, "beside an idle one");
    g_string_append(text, "; beside a polling one it ");
    say_contrast(text, ns_beside(experiment, workload, POLLING), idle, "that");
    g_string_append(text, ".\n");
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *chart = lab_chart(experiment, run, CHART_BARS, "smt", "One thread, while its sibling idles, polls or works");
    chart_add_bars(chart, experiment);
    GString *text = g_string_new(NULL);
    for (int workload = 0; workload < WORKLOADS; workload++) say_workload(text, experiment, workload);
    if (contrast(ns_beside(experiment, WIDE, BUSY), ns_beside(experiment, WIDE, IDLE)) == CONTRAST_ALIKE)
        g_string_append(text, "Nothing shows that these two CPUs share a core.\n");
    if (run->machine->hypervisor)
        g_string_append(text, "In a VM the host decides which CPUs share a core, may change that at any moment, and "
                              "may give an idle sibling to another guest.");
    chart_conclude(chart, text);
}

const Protocol smt_protocol = {
    .name = "smt",
    .summary = "what an idle, polling or busy sibling thread takes from a core",
    .unit = "step",
    .obstacle = obstacle,
    .measure = measure,
    .conclude = conclude,
};
