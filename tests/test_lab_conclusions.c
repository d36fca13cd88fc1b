/* What the experiments conclude from made-up figures. Nothing here is timed. */
#include "bench/lab/lock_kinds.h"
#include "bench/lab/stride.h"

#include <string.h>

enum { STRIDES = 10 };

static Run *run;
static Experiment *experiment;
static double spread; /* of the figures that are added, either way, as a factor */

static void begin(const char *name, double noise) {
    g_clear_pointer(&run, run_destroy);
    run = run_create("lab");
    run->machine = schema_create(&machine_schema);
    Cache *l1 = schema_append(run->machine->caches, &cache_schema);
    *l1 = (Cache){g_strdup("L1d"), 32 * KIB, .ways = 8, .line_bytes = 64};
    experiment = protocol_describe(protocol_named(name), run);
    spread = noise;
}

static void add_figure(Condition *condition, const char *name, double value) {
    quantity_add(condition->figures, name, value, value / spread, value * spread, SOURCE_COUNTED);
}

/* At 3 GHz. */
static Condition *add(const char *name, double x, double ns) {
    Condition *condition = condition_add(experiment, name, x);
    add_figure(condition, "ns", ns);
    add_figure(condition, "cycles", 3 * ns);
    return condition;
}

static char *conclusions(void) {
    g_ptr_array_set_size(run->charts, 0);
    protocol_named(experiment->name)->conclude(experiment, run);
    GString *text = g_string_new(NULL);
    FOR_EACH (const Chart, chart, run->charts) g_string_append_printf(text, "%s\n", chart->conclusion ?: "");
    return g_string_free(text, false);
}

static void expect(bool present, const char *pattern) {
    g_autofree char *text = conclusions();
    if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0) != present)
        g_error("/%s/ is %s:\n%s", pattern, present ? "not in" : "in", text);
}

#define says(pattern) expect(true, pattern)
#define never_says(pattern) expect(false, pattern)
#define CURVE(...) ((const double[STRIDES]){__VA_ARGS__})

/* From stride 8 to 4,096. A stride with no time is left out. */
static void add_curve(const char *name, const double ns[STRIDES]) {
    for (int i = 0; i < STRIDES; i++) {
        Condition *condition = ns[i] ? add(name, 8 << i, ns[i]) : NULL;
        if (condition && g_str_equal(name, STRIDE_COPY))
            stride_add_footprint(condition, run->machine, 8 << i, PACKETS, 4096);
    }
}

static const double flat[STRIDES] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

/* The controls that have no curve yet change nothing. */
static void add_other_curves(const double copy[STRIDES]) {
    static const char *const names[] = {STRIDE_COPY,   STRIDE_LOADS, STRIDE_STORES, STRIDE_SHIFTED,
                                        STRIDE_PADDED, STRIDE_HUGE,  STRIDE_FEWER};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!condition_find(experiment, names[i], LONGEST_STRIDE)) add_curve(names[i], copy);
}

static void test_footprint(void) {
    begin("stride", 1.01);
    add_curve(STRIDE_COPY, flat);
    static const struct {
        double stride, lines, sets, pages;
    } rows[] = {{8, 128, 64, 2}, {64, 1024, 64, 16}, {1024, 1024, 4, 256}, {4096, 1024, 1, 1024}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpfloat(experiment_figure(experiment, STRIDE_COPY, rows[i].stride, "lines").value, ==, rows[i].lines);
        g_assert_cmpfloat(experiment_figure(experiment, STRIDE_COPY, rows[i].stride, "sets").value, ==, rows[i].sets);
        g_assert_cmpfloat(experiment_figure(experiment, STRIDE_COPY, rows[i].stride, "pages").value, ==, rows[i].pages);
    }
    Condition *padded = add(STRIDE_PADDED, 4096, 1), *unknown = add(STRIDE_FEWER, 4096, 1);
    stride_add_footprint(padded, run->machine, 4096 + 64, PACKETS, 4096);
    g_assert_cmpfloat(quantity_named(padded->figures, "sets").value, ==, 64);
    g_ptr_array_set_size(run->machine->caches, 0);
    stride_add_footprint(unknown, run->machine, 4096, FEW_PACKETS, 4096);
    g_assert_true(isnan(quantity_named(unknown->figures, "sets").value));
}

static void test_two_causes_that_fit_are_both_named(void) {
    for (int crowded = 0; crowded <= 1; crowded++) {
        begin("stride", 1.01);
        add_curve(STRIDE_SHIFTED, CURVE(4, 4, 4, 4, 4, 4, 4, 4, 4, 4));
        add_curve(STRIDE_PADDED, crowded ? flat : CURVE(4, 4, 4, 4, 4, 4, 4, 4, 4, 4));
        add_other_curves(CURVE(4, 4, 4, 4, 4, 4, 4, 4, 4, 8));
        says("Shifting a buffer removes it");
        expect(crowded, "Padding the stride removes it too");
    }
}

static void test_like_zen2(void) {
    begin("stride", 1.01);
    add_curve(STRIDE_LOADS, CURVE(0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 2, 2, 2));
    add_curve(STRIDE_STORES, CURVE(1, 1, 1.65, 1.7, 1.7, 1.7, 1.7, 9, 9, 9));
    add_curve(STRIDE_PADDED, CURVE(0, 0, 0, 0, 4, 4, 4, 4, 4, 4));
    add_curve(STRIDE_FEWER, CURVE(1, 1, 1.65, 1.7, 1.7, 1.7, 1.7, 9, 9, 9));
    add_other_curves(CURVE(1, 1, 1.65, 4, 4, 4, 4, 15, 15, 15));
    says("^A copy at stride 1,024 takes 15 times .* 3 steps");
    says("^From 16 to 32 bytes: 1.65 times.* Leaving out the stores removes it.*store throughput");
    says("^From 32 to 64 bytes: .*fewer packets removes it .*capacity, with 64 KiB of lines for an L1d of 32 KiB");
    says("^From 512 to 1,024 bytes: .*Padding the stride removes it .*1,024 lines in 4 sets of L1d that hold 32");
    never_says("aliasing|TLB|noisy");
}

static void test_flat_and_noisy(void) {
    begin("stride", 1.01);
    add_other_curves(flat);
    says("No stride costs more");
    never_says("From|noisy");
    begin("stride", 1.5);
    add_other_curves(CURVE(1, 1.9, 1, 1, 2, 1, 1.8, 1, 1, 2));
    says("Too noisy to tell whether there is a step at 16 or .*4,096 bytes");
    never_says("From|No stride costs more");
}

static const double last_step[STRIDES] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 3};

/* Padding and fewer packets remove aliasing too, and must not be given the credit. */
static void test_aliasing(void) {
    begin("stride", 1.01);
    add_curve(STRIDE_SHIFTED, flat);
    add_curve(STRIDE_PADDED, flat);
    add_curve(STRIDE_FEWER, flat);
    add_other_curves(last_step);
    says("^From 2,048 to 4,096 bytes: .*Shifting a buffer removes it .*4K aliasing");
    never_says("conflict|capacity");
}

/* The padded copy is far cheaper, having no conflicts, but it climbs the last step all the same. */
static void test_tlb_above_conflicts(void) {
    begin("stride", 1.01);
    add_curve(STRIDE_PADDED, last_step);
    add_curve(STRIDE_HUGE, CURVE(1, 1, 1, 1, 1, 1, 6, 6, 6, 6));
    add_other_curves(CURVE(1, 1, 1, 1, 1, 1, 6, 6, 6, 8));
    says("^From 256 to 512 bytes: .*set conflicts");
    says("^From 2,048 to 4,096 bytes: .*huge pages removes it .*the TLB, with 1,024 pages");
}

static void test_unexplained(void) {
    begin("stride", 1.01);
    add_other_curves(last_step);
    says("No control removes it");
    begin("stride", 1.01);
    add_curve(STRIDE_FEWER, flat);
    add_other_curves(CURVE(1, 3, 3, 3, 3, 3, 3, 3, 3, 3));
    says("the lines fit in L1d");
    never_says("capacity, with");
    begin("stride", 1.01);
    add_curve(STRIDE_COPY, last_step);
    spread = 3;
    add_other_curves(last_step);
    says("The controls are too noisy");
}

static void test_gradual_and_partial(void) {
    begin("stride", 1.01);
    add_curve(STRIDE_PADDED, CURVE(0, 0, 0, 0, 1, 1, 1, 1, 1, 2.15));
    add_other_curves(CURVE(1, 1, 1, 1, 1, 1.07, 1.14, 1.14, 1.14, 3.14));
    says("^From 128 to 512 bytes: 1.14 times");
    says("^From 2,048 to 4,096 bytes: .*Padding the stride removes part of it");
}

static void add_branch_curve(double learnt, double hard_ns) {
    for (int period = 4; period <= 1 << 18; period *= 4) {
        add("branch", period, period <= learnt ? 0.5 : hard_ns);
        add("no branch", period, 0.5);
    }
}

static void test_branch(void) {
    begin("branch", 1.01);
    add_branch_curve(4096, 3);
    says("learns a pattern of 4,096, and a mispredict costs about 5 ns, or 15 cycles");
    begin("branch", 1.01);
    add_branch_curve(65536, 3);
    says("costs at least 5 ns");
    begin("branch", 1.01);
    add_branch_curve(4096, 0.5);
    says("takes about as long as on the shortest");
    never_says("mispredict");
}

static void test_hazards(void) {
    begin("hazards", 1.01);
    add("multiply doubles", NAN, 1);
    add("multiply denormals", NAN, 41);
    add("load", NAN, 1);
    add("load across lines", NAN, 1.02);
    spread = 2;
    add("load across pages", NAN, 1.5);
    says("denormal takes 41 times as long: 120 cycles more");
    says("load split across lines costs nothing more");
    says("load split across pages: too noisy");
}

static void test_sharing(void) {
    begin("sharing", 1.01);
    add("atomic, no sharing", NAN, 5);
    add("atomic, false sharing", NAN, 40);
    add("atomic, true sharing", NAN, 41);
    says("atomic additions, false sharing takes 8.0 times as long as none .* true sharing takes 8.2 times");
    says("plain additions, false sharing is too noisy");
}

static void add_siblings(double busy_ns) {
    add("wide, sibling idle", NAN, 1);
    add("wide, sibling polling", NAN, 1);
    add("wide, sibling busy", NAN, busy_ns);
}

static void test_smt(void) {
    begin("smt", 1.01);
    add_siblings(1.9);
    says("fills the core takes 1.90 times as long .* polling one it takes about as long");
    never_says("Nothing shows|VM");
    begin("smt", 1.01);
    run->machine->hypervisor = g_strdup("KVM");
    add_siblings(1);
    says("Nothing shows that these two CPUs share a core.\nIn a VM");
}

static void test_syscall(void) {
    begin("syscall", 1.01);
    add("function call", NAN, 2);
    add("read the clock", NAN, 900);
    add("system call", NAN, 100);
    says("system call takes 50 times as long as a function call");
    says("Reading the clock .* probably makes one");
    never_says("another core");
}

static void add_locks(int threads, const double throughput[LOCK_KINDS]) {
    for (int kind = 0; kind < LOCK_KINDS; kind++) {
        Condition *condition = add(lock_names[kind], threads, 1e3 / throughput[kind]);
        add_figure(condition, "millions_per_s", throughput[kind]);
        add_figure(condition, "fairness", 0.9);
    }
}

static void test_locks(void) {
    begin("locks", 1.01);
    add_locks(4, (const double[]){20, 10, 12, 5});
    add_locks(8, (const double[]){9, 0.1, 0.1, 15});
    says("^With 4 threads on 4 CPUs, the fastest is test-and-set at 20, and the slowest is pthread mutex at 5\\.$");
    says("^With 8 threads .* fastest is pthread mutex at 15, and the slowest is ticket at 0.1 or queued");
    says("^With 8 threads on 4 CPUs, the locks are alike");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lab/stride/footprint", test_footprint);
    g_test_add_func("/lab/stride/like-zen2", test_like_zen2);
    g_test_add_func("/lab/stride/two-causes", test_two_causes_that_fit_are_both_named);
    g_test_add_func("/lab/stride/flat-and-noisy", test_flat_and_noisy);
    g_test_add_func("/lab/stride/aliasing", test_aliasing);
    g_test_add_func("/lab/stride/tlb-above-conflicts", test_tlb_above_conflicts);
    g_test_add_func("/lab/stride/unexplained", test_unexplained);
    g_test_add_func("/lab/stride/gradual-and-partial", test_gradual_and_partial);
    g_test_add_func("/lab/branch", test_branch);
    g_test_add_func("/lab/hazards", test_hazards);
    g_test_add_func("/lab/sharing", test_sharing);
    g_test_add_func("/lab/smt", test_smt);
    g_test_add_func("/lab/syscall", test_syscall);
    g_test_add_func("/lab/locks", test_locks);
    return g_test_run();
}
