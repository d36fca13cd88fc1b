/* The commands print their own "time", which depends on the remedy, so nothing here is timed. */
#include "jobs/try.h"

#include <string.h>

static Run *tried(const char *cause, const char *script) {
    Run *run = run_create("run");
    char *words[] = {"sh", "-c", (char *)script, NULL};
    run_set_command(run, words);
    run_set_status(run, 0);
    finding_add(run->findings, cause, 0.6, CONFIDENCE_POSSIBLE);
    g_autoptr(GRegex) metric = g_regex_new("\\d+", 0, 0, NULL);
    try_remedies(run, words, &(TimingRules){.budget_s = 60, .metric = metric});
    return run;
}

static void test_gain(void) {
    g_autoptr(Run) run =
        tried("page-faults", "case $GLIBC_TUNABLES in *hugetlb*) echo 25;; *trim*) echo 50;; *) echo 100;; esac");
    const Finding *finding = run->findings->pdata[0];
    g_assert_cmpint(finding->confidence, ==, CONFIDENCE_SHOWN);
    g_assert_cmpuint(finding->evidence->len, ==, 2);
    g_assert_cmpfloat_with_epsilon(finding->gain_low, 4, 1e-6);
    g_assert_nonnull(strstr(finding->advice, "glibc.malloc.hugetlb=1"));
}

static void test_little_or_no_gain(void) {
    const char *scripts[] = {"echo 100", "case $GLIBC_TUNABLES in *hugetlb*) echo 95;; *) echo 100;; esac",
                             "case $GLIBC_TUNABLES in *hugetlb*) echo 200;; *) echo 100;; esac"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_autoptr(Run) run = tried("tlb-miss", scripts[i]);
        const Finding *finding = run->findings->pdata[0];
        g_assert_cmpint(finding->confidence, ==, CONFIDENCE_POSSIBLE);
        g_assert_cmpuint(finding->evidence->len, ==, 1);
    }
}

static void test_nothing_to_run_and_failure(void) {
    g_autoptr(Run) idle = tried("divider", "exit 3"), failed = tried("tlb-miss", "exit 3");
    g_assert_nonnull(strstr(idle->warnings->pdata[0], "nothing to test"));
    g_assert_nonnull(strstr(failed->warnings->pdata[0], "status 3"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/try/gain", test_gain);
    g_test_add_func("/try/little-or-no-gain", test_little_or_no_gain);
    g_test_add_func("/try/nothing-to-run-and-failure", test_nothing_to_run_and_failure);
    return g_test_run();
}
