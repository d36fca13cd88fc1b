/* The readings around a run, and what is made of them and of a pinned trial. */
#include "diagnose/machine/surroundings.h"

#include "diagnose/machine/settings.h"
#include "jobs/surroundings.h"
#include "linux/sysroot.h"
#include "machine/cpus.h"
#include "machine/settings.h"

#include <string.h>

static void put(const char *path, const char *text) {
    g_autofree char *file = sysroot_path("%s", path);
    g_autofree char *directory = g_path_get_dirname(file);
    g_mkdir_with_parents(directory, 0755);
    g_assert_true(g_file_set_contents(file, text, -1, NULL));
}

static void test_readings(void) {
    g_autofree char *root = g_dir_make_tmp("machine-XXXXXX", NULL);
    g_assert_nonnull(root);
    sysroot_set(root);
    put(CPU_ROOT "/online", "0-1");
    put(CPU_ROOT "/cpu0/topology/thread_siblings_list", "0-1");
    put(CPU_ROOT "/cpu0/cpuidle/state0/name", "POLL");
    put(CPU_ROOT "/cpu0/cpuidle/state0/time", "1000000");
    put("/proc/self/status", "Cpus_allowed_list:\t0");
    put("/proc/self/cgroup", "0::/pod/job");
    put("/sys/fs/cgroup/pod/cpu.max", "50000 100000");
    put("/sys/fs/cgroup/pod/cpu.stat", "nr_throttled 1\nthrottled_usec 500000");
    put("/proc/stat", "cpu  0 9 9 9 9 9 9 9 9\ncpu0 10 0 10 10 0 0 0 10 0 0\ncpu1 10 0 0 10 0 0 0 0 0 0");
    g_autoptr(Run) run = run_create("run");
    surroundings_describe(run, 0);
    Surroundings *surroundings = surroundings_begin(run, 0);
    put(CPU_ROOT "/cpu0/cpuidle/state0/time", "3000000");
    put("/sys/fs/cgroup/pod/cpu.stat", "nr_throttled 9\nthrottled_usec 750000");
    put("/proc/stat", "cpu  0 99 9 9 9 9 9 9 9\ncpu0 60 0 20 30 0 0 0 30 0 0\ncpu1 50 0 0 70 0 0 0 0 0 0");
    surroundings_end(surroundings, run);
    sysroot_set(NULL);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    const Machine *machine = run->machine;
    g_assert_cmpfloat(machine->cpu_quota, ==, 0.5);
    g_assert_cmpfloat_with_epsilon(machine->during.throttled_s, 0.25, 1e-9);
    g_assert_cmpfloat_with_epsilon(machine->during.steal_share, 0.25, 1e-9);
    g_assert_cmpfloat_with_epsilon(machine->during.sibling_busy_share, 0.4, 1e-9);
    g_assert_cmpfloat_with_epsilon(machine_poll_state(machine)->during_s, 2, 1e-9);
    g_assert_cmpint(machine->during.swapped_pages, ==, UNKNOWN);
}

/* A quiet six-wide guest, with two cores and no SMT to be seen. */
static Run *quiet_guest(void) {
    Run *run = run_create("check");
    Machine *machine = run->machine = schema_create(&machine_schema);
    machine->architecture = g_strdup("x86_64");
    machine->hypervisor = g_strdup("KVM");
    machine->cores = machine->threads = machine->allowed_threads = 2;
    machine->issue_width = 6;
    machine->during.seconds = 2;
    machine->during.nops_per_cycle = 6;
    machine->trial = g_new(PinnedTrial, 1);
    *machine->trial = (PinnedTrial){.clock_low_hz = 2.99e9,
                                    .clock_hz = 3e9,
                                    .clock_high_hz = 3.01e9,
                                    .nops_per_cycle = 6,
                                    .narrowed_share = 0.01,
                                    .watched_s = 2,
                                    .interruptions = 2000,
                                    .interrupted_s = 0.01,
                                    .worst_interruption_s = 30e-6};
    return run;
}

static const char *causes(Run *run, Goal goal) {
    g_ptr_array_set_size(run->findings, 0);
    judge_trial(run->machine, goal, run->findings);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const Finding, finding, run->findings) g_string_append_printf(names, "%s;", finding->cause);
    return g_intern_string(names->str);
}

static void test_quiet(void) {
    g_autoptr(Run) run = quiet_guest();
    for (Goal goal = 0; goal < GOAL_COUNT; goal++) g_assert_cmpstr(causes(run, goal), ==, "");
    warn_of_surroundings(run);
    g_assert_cmpuint(run->warnings->len, ==, 0);
}

static void test_hidden_sibling(void) {
    g_autoptr(Run) at_times = quiet_guest(), throughout = quiet_guest();
    at_times->machine->trial->narrowed_share = 0.4;
    throughout->machine->trial->nops_per_cycle = 3.1;
    g_assert_cmpstr(causes(at_times, GOAL_REPEATABLE), ==, "smt-contention;");
    g_assert_cmpstr(causes(throughout, GOAL_REPEATABLE), ==, "smt-contention;");
    g_clear_pointer(&throughout->machine->hypervisor, g_free); /* bare metal with no SMT has no sibling to blame */
    g_assert_cmpstr(causes(throughout, GOAL_REPEATABLE), ==, "");
}

static void test_goals(void) {
    g_autoptr(Run) run = quiet_guest();
    run->machine->trial->clock_low_hz = 2.8e9;
    run->machine->trial->worst_interruption_s = 1e-3;
    g_assert_cmpstr(causes(run, GOAL_REPEATABLE), ==, "frequency;");
    g_assert_cmpstr(causes(run, GOAL_LATENCY), ==, "cpu-starved;");
    g_assert_cmpstr(causes(run, GOAL_THROUGHPUT), ==, "");
    run->machine->during.steal_share = run->machine->during.throttled_s = run->machine->during.other_cpus = 0.5;
    g_assert_cmpstr(causes(run, GOAL_THROUGHPUT), ==, "cpu-starved;cpu-starved;cpu-starved;");
}

static void test_polling_in_a_stored_run(void) {
    g_autoptr(Run) made = quiet_guest();
    made->machine->threads = 4;
    made->machine->during.polling_share = 0.7;
    g_autofree char *text = run_to_text(made);
    g_autoptr(Run) run = run_from_text(text, strlen(text), NULL);
    g_assert_cmpint(find_polling_siblings(run->machine, run->findings)->confidence, ==, CONFIDENCE_SHOWN);
    warn_of_surroundings(run);
    warn_of_surroundings(run);
    g_assert_cmpuint(run->warnings->len, ==, 1);
    g_assert_nonnull(strstr(run->warnings->pdata[0], "70% of the time polling"));
}

static void test_old_polling_is_overruled(void) {
    g_autoptr(Run) run = quiet_guest();
    run->machine->threads = 4;
    IdleState *poll = schema_append(run->machine->idle_states, &idle_state_schema);
    poll->name = g_strdup("POLL");
    poll->since_boot_s = 1000;
    g_assert_nonnull(find_polling_siblings(run->machine, run->findings));
    run->machine->during.polling_share = 0.001;
    g_assert_null(find_polling_siblings(run->machine, run->findings));
}

static void test_masks(void) {
    g_autoptr(Cpus) cpus = cpus_from_list("0,33,64-65");
    g_autofree char *mask = cpus_to_mask(cpus);
    g_assert_cmpstr(mask, ==, "3,00000002,00000001");
    g_autoptr(Cpus) again = cpus_from_mask(mask);
    g_assert_true(cpus_equal(cpus, again));
}

static void test_every_rule_is_whole(void) {
    FOR_EACH (const SettingRule, rule, setting_rules()) {
        g_test_message("%s", rule->name);
        g_assert_nonnull(rule->title);
        g_assert_cmpint(!!rule->files->len + !!rule->each + !!rule->boot + !!rule->reader, ==, 1);
        g_assert_true(!rule->reader || setting_reader(rule->reader));
        g_assert_true(!rule->cause || cause_title(rule->cause));
        for (Goal goal = 0; goal < GOAL_COUNT; goal++) {
            if (!rule->wants[goal]) continue;
            g_autofree char *target = setting_target(rule->wants[goal]);
            const bool writable = rule->files->len && target && setting_satisfies(target, rule->wants[goal]);
            g_assert_nonnull(rule->why);
            g_assert_true(writable || (rule->fix && !rule->tune));
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/surroundings/readings", test_readings);
    g_test_add_func("/surroundings/quiet", test_quiet);
    g_test_add_func("/surroundings/hidden-sibling", test_hidden_sibling);
    g_test_add_func("/surroundings/goals", test_goals);
    g_test_add_func("/surroundings/polling-in-a-stored-run", test_polling_in_a_stored_run);
    g_test_add_func("/surroundings/old-polling-is-overruled", test_old_polling_is_overruled);
    g_test_add_func("/surroundings/masks", test_masks);
    g_test_add_func("/surroundings/every-rule-is-whole", test_every_rule_is_whole);
    return g_test_run();
}
