/* Formulas, spellings, and metrics from counts. */
#include "metrics/metrics.h"
#include "metrics/spelling.h"

#include <string.h>

static FormulaValue by_length(void *context, const char *name) {
    g_ptr_array_add(context, (void *)name);
    if (g_str_equal(name, "gone")) return (FormulaValue){NAN, name};
    return (FormulaValue){g_str_equal(name, "later") ? NAN : (double)strlen(name)};
}

static void assert_formula(const char *text, double value, const char *inputs) {
    g_autoptr(Formula) formula = formula_parse(text, NULL);
    g_assert_nonnull(formula);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    const double result = formula_evaluate(formula, &(FormulaInputs){by_length, used, used}).number;
    g_assert_true(isnan(value) ? isnan(result) : result == value);
    g_ptr_array_add(used, NULL);
    g_autofree char *names = g_strjoinv(" ", (char **)used->pdata);
    g_assert_cmpstr(names, ==, inputs);
}

static void test_formulas(void) {
    assert_formula("1 + 2 * 3 - 8 / 4 / 2", 6, "");
    assert_formula("-(1 + 1e1) * 2", -22, "");
    assert_formula("max(1, min(5, 3)) + d_ratio(1, 0)", 3, "");
    assert_formula("1 / 0", NAN, "");
    assert_formula("(1 < 2) & (2 >= 3) | 4 == 4", 1, "");
    assert_formula("a-b - c", 2, "a-b c");
    assert_formula("cpu@x\\,c\\=1@ + #iffy", 14, "cpu/x,c=1/ iffy");
    assert_formula("a if 0 else bb if 1 else gone", 2, "bb");
    assert_formula("a if later > 1 else bb", NAN, "later a bb");
    assert_formula("a + gone ?? bb ?? ccc", 2, "bb");
    assert_formula("has_event(gone) + has_event(a)", 1, "");
}

static void test_bad_formulas(void) {
    g_autofree char *deep = g_strnfill(100000, '(');
    g_autoptr(GString) chain = g_string_new("1");
    for (int i = 0; i < 100000; i++) g_string_append(chain, "+1");
    const char *texts[] = {"", "1 +", "(1", "1 2", "min(1)", "a if b", "unknown(1)", ".", deep, chain->str};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(formula_parse(texts[i], &error));
        g_assert_nonnull(strstr(error->message, "at character"));
    }
}

static void test_spellings(void) {
    const char *cycles[] = {"cycles",
                            "cpu-cycles:u",
                            "cpu_core/cycles/",
                            "cpu_atom/cycles:u/",
                            "cpu/cycles/ppu",
                            "cpu_core/cycles/:u",
                            "cycles#2",
                            "CPU_CLK_UNHALTED.THREAD",
                            "armv8_pmuv3_0/cpu_cycles/",
                            "CPU_CLK_UNHALTED:THREAD_P"};
    for (size_t i = 0; i < G_N_ELEMENTS(cycles); i++) g_assert_cmpstr(spelling_of(cycles[i]).key, ==, "cycles");
    g_assert_cmpstr(spelling_of("cpu_atom/cycles:u/").privilege, ==, "u");
    g_assert_cmpstr(spelling_of("cpu_atom/cycles/k").core_type, ==, "cpu_atom");
    g_assert_cmpstr(spelling_of("cycles:ukp").privilege, ==, "");
    g_assert_false(spelling_of("arm_cmn/cycles/").in_core);
    g_assert_false(spelling_of("cs:u").in_core);
}

/* "name=value name=value@coverage ..." over 2 s. */
static Run *run_with(const char *counts) {
    Run *run = run_create("stat");
    run->elapsed_s = 2;
    g_auto(GStrv) words = g_strsplit(counts, " ", -1);
    for (char **word = words; *word; word++) {
        Count *count = schema_append(run->counts, &count_schema);
        count->name = g_strndup(*word, strcspn(*word, "="));
        char *end;
        count->value = g_ascii_strtod(strchr(*word, '=') + 1, &end);
        if (*end) count->coverage = g_ascii_strtod(end + 1, NULL);
        count->source = SOURCE_IMPORTED;
    }
    metrics_fill(run);
    return run;
}

static void assert_metric(const Run *run, const char *name, double value) {
    const Metric *metric = metric_find(run->metrics, name);
    g_assert_nonnull(metric);
    g_assert_cmpfloat_with_epsilon(metric->value, value, 1e-9);
}

static void test_ordinary_counts(void) {
    g_autoptr(Run) run = run_with("task-clock:u=1000 cs:u=0 cpu-cycles:u=3e9 INST_RETIRED.ANY:u=1.5e9 "
                                  "branch-misses:u=3e6@0.5 LLC-load-misses:u=nan");
    assert_metric(run, "ipc", 0.5);
    assert_metric(run, "clock_ghz", 3);
    assert_metric(run, "cpus_used", 0.5);
    assert_metric(run, "branch_mpki", 2);
    g_assert_cmpint(metric_find(run->metrics, "ipc")->standing, ==, STANDING_LOW);
    g_assert_cmpint(metric_find(run->metrics, "cpus_used")->source, ==, SOURCE_IMPORTED);
    g_assert_cmpfloat(metric_find(run->metrics, "branch_mpki")->coverage, ==, 0.5);
    g_assert_null(metric_find(run->metrics, "llc_mpki"));
    g_assert_null(metric_find(run->metrics, "context_switch_rate"));
    g_assert_cmpstr(count_meaning(run->counts, MEANS_INSTRUCTIONS)->name, ==, "INST_RETIRED.ANY:u");
    g_assert_null(count_meaning(run->counts, MEANS_LLC_MISSES));
}

static void test_privilege_levels_stay_apart(void) {
    g_autoptr(Run) run = run_with("cycles:k=10 instructions:k=5 cycles:u=10 instructions:u=20");
    assert_metric(run, "ipc", 2);
    assert_metric(run, "ipc:k", 0.5);
    g_autoptr(Run) mixed = run_with("cycles=10 instructions:u=20");
    g_assert_cmpuint(mixed->metrics->len, ==, 0);
}

static void test_core_types_stay_apart(void) {
    g_autoptr(Run) run = run_with("cpu_atom/cycles/=10@0.1 cpu_atom/instructions/=10@0.1 cpu_core/cycles/=10@0.9 "
                                  "cpu_core/instructions/=30@0.9 task-clock=1000");
    assert_metric(run, "cpu_atom/ipc/", 1);
    assert_metric(run, "cpus_used", 0.5);
    g_assert_null(metric_find(run->metrics, "ipc"));
    g_assert_cmpfloat(metric_principal(run->metrics, "ipc")->value, ==, 3);
    g_assert_cmpstr(count_meaning(run->counts, MEANS_CYCLES)->name, ==, "cpu_core/cycles/");
    g_assert_cmpstr(metric_definition("cpu_atom/ipc/")->name, ==, "ipc");
    g_autoptr(Run) one = run_with("cpu_atom/cycles/=nan cpu_core/cycles/=10 cpu_core/instructions/=30");
    assert_metric(one, "ipc", 3);
}

static void test_impossible_is_withheld(void) {
    g_autoptr(Run) run = run_with("cycles=0 instructions=100 branches=10 branch-misses=12 topdown-total-slots=100 "
                                  "topdown-fetch-bubbles=10 topdown-slots-issued=20 topdown-slots-retired=40 "
                                  "topdown-recovery-bubbles=1");
    const char *expected[][2] = {{"ipc", "divides by is 0"},
                                 {"branch_miss_rate", "120%"},
                                 {"bad_speculation", "-19%"},
                                 {"backend_bound", "rests on bad_speculation"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const Metric *metric = metric_find(run->metrics, expected[i][0]);
        g_assert_true(isnan(metric->value));
        g_assert_nonnull(strstr(metric->reason, expected[i][1]));
    }
    g_assert_null(metric_principal(run->metrics, "ipc"));
}

static void test_topdown(void) {
    g_autoptr(Run) run = run_with("slots=100 topdown-retiring=20 topdown-bad-spec=5 topdown-fe-bound=15 "
                                  "topdown-be-bound=60 topdown-mem-bound=45 topdown-fetch-lat=12");
    assert_metric(run, "backend_bound", 0.6);
    assert_metric(run, "core_bound", 0.15);
    g_assert_cmpint(metric_find(run->metrics, "memory_bound")->standing, ==, STANDING_HIGH);
    g_assert_cmpint(metric_find(run->metrics, "memory_bound")->level, ==, 2);
    g_assert_cmpint(metric_find(run->metrics, "fetch_latency")->standing, ==, STANDING_NORMAL);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formula/values", test_formulas);
    g_test_add_func("/formula/bad", test_bad_formulas);
    g_test_add_func("/metrics/spellings", test_spellings);
    g_test_add_func("/metrics/ordinary", test_ordinary_counts);
    g_test_add_func("/metrics/privilege", test_privilege_levels_stay_apart);
    g_test_add_func("/metrics/hybrid", test_core_types_stay_apart);
    g_test_add_func("/metrics/impossible", test_impossible_is_withheld);
    g_test_add_func("/metrics/topdown", test_topdown);
    return g_test_run();
}
