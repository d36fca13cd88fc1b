/* The commands print their own "time", which depends on the remedy, so nothing here is timed. */
#include "jobs/try.h"

#include <string.h>

static Run *diagnosed(const char *cause, const char *file, const char *module) {
    Run *run = run_create("run");
    Finding *finding = finding_add(run->findings, cause, 0.6, CONFIDENCE_POSSIBLE);
    finding->where = schema_create(&place_schema);
    finding->where->file = g_strdup(file);
    finding->where->module = g_strdup(module);
    return run;
}

static Run *try_on(Run *run, const char *script) {
    char *words[] = {"sh", "-c", (char *)script, NULL};
    run_set_command(run, words);
    run_set_status(run, 0);
    g_autoptr(GRegex) metric = g_regex_new("\\d+", 0, 0, NULL);
    try_remedies(run, words, &(TimingRules){.budget_s = 60, .metric = metric});
    return run;
}

static Run *tried(const char *cause, const char *script) {
    return try_on(diagnosed(cause, NULL, NULL), script);
}

/* Frees the Run. NULL stands for no experiment at all. */
static void assert_advised(Run *run, const char *setting) {
    g_autoptr(Run) owned = run;
    const Finding *finding = owned->findings->pdata[0];
    g_autofree char *advice = setting ? g_strconcat("run the command with ", setting, " before it.", NULL) : NULL;
    g_assert_cmpstr(finding->advice, ==, advice);
    g_assert_cmpint(finding->tried, ==, setting != NULL);
}

#define ANY_COLLECTOR_SETTING                                                                                       \
    "case $GOGC$NODE_OPTIONS$JAVA_TOOL_OPTIONS in *Parallel*) echo 50;; *400* | *semi* | *Xmn*) echo 25;; *) echo " \
    "100;; esac"

static Run *collecting(const char *file, const char *module, const char *script) {
    return try_on(diagnosed("garbage-collection", file, module), script);
}

static void test_each_collector_gets_its_own_setting(void) {
    assert_advised(collecting("main.go", "app", ANY_COLLECTOR_SETTING), "GOGC=400");
    assert_advised(collecting("a.js", "[javascript]", ANY_COLLECTOR_SETTING), "NODE_OPTIONS=--max-semi-space-size=128");
    assert_advised(collecting("A.java", "[java]", ANY_COLLECTOR_SETTING), "JAVA_TOOL_OPTIONS=-Xmn512m");
    assert_advised(collecting("a.py", "[python]", ANY_COLLECTOR_SETTING), NULL);
}

static void test_the_users_settings_are_kept(void) {
    g_setenv("NODE_OPTIONS", "--no-warnings", true);
    assert_advised(collecting("a.js", "[javascript]", ANY_COLLECTOR_SETTING),
                   "NODE_OPTIONS='--no-warnings --max-semi-space-size=128'");
    g_unsetenv("NODE_OPTIONS");
    g_setenv("GOGC", "800", true);
    assert_advised(collecting("main.go", "app", "echo 100"), NULL);
    g_unsetenv("GOGC");
    assert_advised(collecting("A.java", "[java]", ANY_COLLECTOR_SETTING " # -Xmx64m"),
                   "JAVA_TOOL_OPTIONS=-XX:+UseParallelGC");
    assert_advised(collecting("A.java", "[java]", "echo 100 # -Xmx64m -XX:+UseZGC"), NULL);
}

static Run *with_openmp(const char *source, double barrier_s, int threads) {
    g_autofree char *file = g_test_build_filename(G_TEST_BUILT, "try-loop.c", NULL);
    g_assert_true(g_file_set_contents(file, source, -1, NULL));
    Run *run = diagnosed("load-imbalance", file, NULL);
    Profile *profile = run->profile = schema_create(&profile_schema);
    profile->uses_openmp = true;
    profile->own_s = 1;
    profile->cpus = 2;
    profile->barrier_s = barrier_s;
    profile->thread_count = threads;
    return try_on(run, "test -n \"$OMP_SCHEDULE$OMP_WAIT_POLICY$OMP_NUM_THREADS\" && echo 50 || echo 100");
}

static void test_openmp(void) {
    assert_advised(with_openmp("#pragma omp for schedule(static)", 0, 2), NULL);
    assert_advised(with_openmp("#pragma omp for schedule(runtime)", 0, 2), "OMP_SCHEDULE=dynamic");
    assert_advised(with_openmp("", 0.4, 2), "OMP_WAIT_POLICY=passive");
    assert_advised(with_openmp("", 0, 16), "OMP_NUM_THREADS=2");
}

static void test_durability_is_never_given_up(void) {
    assert_advised(tried("disk-sync", "echo 100"), NULL);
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
    const char *const settings[] = {"GOGC",         "NODE_OPTIONS",    "JAVA_TOOL_OPTIONS",
                                    "OMP_SCHEDULE", "OMP_WAIT_POLICY", "OMP_NUM_THREADS"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) g_unsetenv(settings[i]);
    g_test_add_func("/try/each-collector-gets-its-own-setting", test_each_collector_gets_its_own_setting);
    g_test_add_func("/try/the-users-settings-are-kept", test_the_users_settings_are_kept);
    g_test_add_func("/try/openmp", test_openmp);
    g_test_add_func("/try/durability-is-never-given-up", test_durability_is_never_given_up);
    g_test_add_func("/try/gain", test_gain);
    g_test_add_func("/try/little-or-no-gain", test_little_or_no_gain);
    g_test_add_func("/try/nothing-to-run-and-failure", test_nothing_to_run_and_failure);
    return g_test_run();
}
