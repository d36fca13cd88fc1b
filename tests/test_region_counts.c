/* libcpuwhy's counters, with software events in place of those that need a PMU. */
#include "count/regions.h"
#include "linux/perf.h"

static const RegionEvent events[] = {{"major-faults:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
                                     {"no-such-event", PERF_TYPE_SOFTWARE, 9999},
                                     {"page-faults:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};

static Run *run_marked(const char *way) {
    g_autofree char *program = g_test_build_filename(G_TEST_BUILT, "..", "lib", "marked", NULL);
    Regions *regions = regions_open_counting(events, G_N_ELEMENTS(events));
    int status = -1;
    g_spawn_sync(NULL, (char *[]){program, (char *)way, NULL}, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
    g_assert_cmpint(status, ==, 0);
    Run *run = run_create("stat");
    regions_finish(regions, run);
    return run;
}

static bool may_count(void) {
    struct perf_event_attr attr = {.size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    const int event = perf_kernel->open(&attr, 0, -1, -1, 0);
    if (event < 0) g_test_skip("the host lacks perf_events");
    return event >= 0 && perf_kernel->close(event) == 0;
}

/* Three calls touch 100 pages each, one of them in a forked child. */
static void test_each_process_counts_its_own(void) {
    if (!may_count()) return;
    g_autoptr(Run) run = run_marked("forks");
    const Region *outer = run->counting->regions->pdata[0], *touch = outer->regions->pdata[0];
    g_assert_cmpfloat_with_epsilon(count_find(touch->counts, "page-faults:u")->value, 305, 5.5);
    g_assert_cmpfloat(count_find(outer->counts, "page-faults:u")->value, >=, 200);
    g_assert_null(count_find(touch->counts, "no-such-event"));
    g_assert_false(touch->read_in_user_space);
}

static void test_a_lost_descriptor_leaves_the_time(void) {
    g_autoptr(Run) run = run_marked("descriptors");
    const Region *robbed = run->counting->regions->pdata[0];
    g_assert_cmpfloat(robbed->seconds, >, 0);
    g_assert_cmpuint(robbed->counts->len, ==, 0);
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/regions/each-process-counts-its-own", test_each_process_counts_its_own);
    g_test_add_func("/regions/a-lost-descriptor-leaves-the-time", test_a_lost_descriptor_leaves_the_time);
    return g_test_run();
}
