/* Findings weighed against counts. Each Run is one second of 3 billion cycles, at an IPC of 1, on a generic core. */
#include "diagnose/counts/candidates.h"
#include "diagnose/counts/confirm.h"

#include <string.h>

static Count *add_count(Run *run, const char *name, double value) {
    Count *count = schema_append(run->counts, &count_schema);
    count->name = g_strdup(name);
    count->value = value;
    return count;
}

static Run *run_with(const char *event, double value, const char *cause, double share, Confidence confidence) {
    Run *run = run_create("run");
    run->profile = schema_create(&profile_schema);
    run->profile->window_s = run->profile->own_s = 1;
    run->machine = schema_create(&machine_schema);
    run->machine->vendor = g_strdup("GenuineIntel");
    run->machine->family = 6;
    run->machine->model = 0x8f;
    run->profile->costs = costs_for(NULL);
    add_count(run, "cycles", 3e9);
    add_count(run, "instructions", 3e9);
    add_count(run, event, value);
    if (cause) finding_add(run->findings, cause, share, confidence);
    return run;
}

static const Finding *first_after_confirming(Run *run) {
    confirm_by_counters(run);
    return run->findings->len ? run->findings->pdata[0] : NULL;
}

static void assert_untouched(Run *run) {
    g_autofree char *before = run_to_text(run);
    confirm_by_counters(run);
    g_autofree char *after = run_to_text(run);
    g_assert_cmpstr(before, ==, after);
    run_destroy(run);
}

static void test_enough_events_confirm(void) {
    g_autoptr(Run) branchy = run_with("branch-misses", 1e8, "branch-mispredict", 0.6, CONFIDENCE_LIKELY);
    const Finding *finding = first_after_confirming(branchy);
    g_assert_cmpint(finding->confidence, ==, CONFIDENCE_SHOWN);
    g_assert_nonnull(strstr(finding->evidence->pdata[0], "33.3 in 1,000"));
    g_assert_cmpuint(branchy->findings->len, ==, 1);

    g_autoptr(Run) chase = run_with("L1-dcache-load-misses", 1e7, "memory-latency", 0.9, CONFIDENCE_POSSIBLE);
    add_count(chase, "LLC-load-misses", 9e6);
    g_assert_cmpint(first_after_confirming(chase)->confidence, ==, CONFIDENCE_LIKELY);
    g_assert_cmpuint(chase->findings->len, ==, 1);
}

static void test_misses_do_not_prove_sharing(void) {
    g_autoptr(Run) run = run_with("L1-dcache-load-misses", 1e8, "false-sharing", 0.8, CONFIDENCE_POSSIBLE);
    g_assert_cmpint(first_after_confirming(run)->confidence, ==, CONFIDENCE_POSSIBLE);
}

static void test_too_few_events_drop(void) {
    g_autoptr(Run) run = run_with("branch-misses", 1e5, "branch-mispredict", 0.6, CONFIDENCE_LIKELY);
    add_count(run, "L1-dcache-load-misses", 1e4);
    finding_add(run->findings, "cache-conflict", 0.2, CONFIDENCE_LIKELY);
    finding_add(run->findings, "divider", 0.15, CONFIDENCE_LIKELY);
    Phase *phase = schema_append(run->profile->phases, &phase_schema);
    phase->cause = g_strdup("branch-mispredict");
    g_assert_cmpstr(first_after_confirming(run)->cause, ==, "divider");
    g_assert_cmpuint(run->findings->len, ==, 1);
    g_assert_cmpuint(run->profile->observations->len, ==, 2);
    g_assert_null(phase->cause);
}

static void test_a_claim_is_cut_to_what_was_counted(void) {
    g_autoptr(Run) run = run_with("branch-misses", 1e7, "branch-mispredict", 0.6, CONFIDENCE_LIKELY);
    finding_add(run->findings, "divider", 0.3, CONFIDENCE_LIKELY);
    g_assert_cmpstr(first_after_confirming(run)->cause, ==, "divider");
    const Finding *finding = run->findings->pdata[1];
    g_assert_cmpfloat_with_epsilon(finding->share, 1e7 * 16 * 3 / 3e9, 1e-9);
    g_assert_cmpint(finding->confidence, ==, CONFIDENCE_POSSIBLE);
}

static void test_what_stores_can_cause_is_only_doubted(void) {
    g_autoptr(Run) run = run_with("dTLB-load-misses", 100, "tlb-miss", 0.5, CONFIDENCE_LIKELY);
    const Finding *finding = first_after_confirming(run);
    g_assert_cmpint(finding->confidence, ==, CONFIDENCE_POSSIBLE);
    g_assert_nonnull(strstr(finding->settle, "-M tlb"));
}

static void test_the_next_event_is_the_vendors(void) {
    g_autoptr(Run) run = run_with("branch-misses", 100, "store-forwarding", 0.5, CONFIDENCE_POSSIBLE);
    g_assert_nonnull(strstr(first_after_confirming(run)->settle, "-M store_forward_pki"));
}

static void test_arms_first_level_refills_confirm_nothing(void) {
    for (int on_arm = 0; on_arm < 2; on_arm++) {
        g_autoptr(Run) run = run_with("dTLB-load-misses", 1e8, "tlb-miss", 0.5, CONFIDENCE_POSSIBLE);
        run->machine->architecture = g_strdup(on_arm ? "aarch64" : "x86_64");
        g_assert_cmpint(first_after_confirming(run)->confidence, ==, on_arm ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY);
    }
}

static void test_unexplained_costs_are_added(void) {
    g_autoptr(Run) run = run_with("branch-misses", 4e7, NULL, 0, 0);
    add_count(run, "LLC-load-misses", 1.6e7);
    add_count(run, "L1-dcache-load-misses", 2e8);
    const Finding *finding = first_after_confirming(run);
    g_assert_cmpstr(finding->cause, ==, "cache-miss");
    g_assert_cmpfloat_with_epsilon(finding->share, 1.6e7 * 100 / 3e9, 1e-9);
    g_assert_cmpfloat_with_epsilon(finding_find(run->findings, "branch-mispredict")->share, 4e7 * 16 / 3e9, 1e-9);
    g_assert_cmpuint(run->findings->len, ==, 2);
}

static void test_time_is_not_explained_twice(void) {
    assert_untouched(run_with("L1-dcache-load-misses", 2e8, "divider", 0.95, CONFIDENCE_LIKELY));
    Run *in_kernel = run_with("LLC-load-misses", 2e7, NULL, 0, 0);
    in_kernel->profile->own_s = in_kernel->profile->kernel_s = 0.5;
    assert_untouched(in_kernel);
}

static void test_a_focus_can_only_be_refuted(void) {
    Run *many = run_with("branch-misses", 1e8, "branch-mispredict", 0.2, CONFIDENCE_LIKELY);
    many->profile->focus = g_strdup("parse");
    assert_untouched(many);
    g_autoptr(Run) few = run_with("branch-misses", 1e4, "branch-mispredict", 0.2, CONFIDENCE_LIKELY);
    few->profile->focus = g_strdup("parse");
    g_assert_null(first_after_confirming(few));
}

static void test_weak_counts_change_nothing(void) {
    assert_untouched(run_with("stalled-cycles-frontend", 2.3e9, NULL, 0, 0));
    assert_untouched(run_with("branch-misses", 0, "branch-mispredict", 0.6, CONFIDENCE_LIKELY));
    Run *run = run_with("page-faults", 10, "branch-mispredict", 0.6, CONFIDENCE_LIKELY);
    add_count(run, "branch-misses", 10)->coverage = 0.01;
    add_count(run, "LLC-load-misses", 2e7)->source = SOURCE_SIMULATED;
    assert_untouched(run);
    run = run_with("page-faults", 10, "divider", 0.6, CONFIDENCE_POSSIBLE);
    g_ptr_array_set_size(run->counts, 0);
    assert_untouched(run);
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/confirm/enough-events-confirm", test_enough_events_confirm);
    g_test_add_func("/confirm/misses-do-not-prove-sharing", test_misses_do_not_prove_sharing);
    g_test_add_func("/confirm/too-few-events-drop", test_too_few_events_drop);
    g_test_add_func("/confirm/a-claim-is-cut-to-what-was-counted", test_a_claim_is_cut_to_what_was_counted);
    g_test_add_func("/confirm/what-stores-can-cause-is-only-doubted", test_what_stores_can_cause_is_only_doubted);
    g_test_add_func("/confirm/the-next-event-is-the-vendors", test_the_next_event_is_the_vendors);
    g_test_add_func("/confirm/arms-refills", test_arms_first_level_refills_confirm_nothing);
    g_test_add_func("/confirm/unexplained-costs-are-added", test_unexplained_costs_are_added);
    g_test_add_func("/confirm/time-is-not-explained-twice", test_time_is_not_explained_twice);
    g_test_add_func("/confirm/a-focus-can-only-be-refuted", test_a_focus_can_only_be_refuted);
    g_test_add_func("/confirm/weak-counts-change-nothing", test_weak_counts_change_nothing);
    return g_test_run();
}
