#include "linux/cpu_set.h"

#include <sched.h>

static void assert_list(const Cpus *cpus, const char *expected) {
    g_autofree char *list = cpus_to_list(cpus);
    g_assert_cmpstr(list, ==, expected);
}

static void sets_reach_the_kernels_limit(void) {
    g_autoptr(Cpus) cpus = cpus_from_list("0,2-3,63-64,1023-1025,8191,8192");
    assert_list(cpus, "0,2-3,63-64,1023-1025,8191");
    g_assert_cmpint(cpus_count(cpus), ==, 9);
    g_assert_cmpint(cpus_next(cpus, 64), ==, 1023);
    g_assert_cmpint(cpus_last(cpus), ==, 8191);
    g_assert_cmpint(cpus_next(cpus, 8191), ==, -1);
    g_assert_false(cpus_has(cpus, -1) || cpus_has(cpus, MAX_CPUS));

    g_autofree char *mask = cpus_to_mask(cpus);
    g_autoptr(Cpus) again = cpus_from_mask(mask);
    g_assert_true(cpus_equal(cpus, again));
}

static void sets_combine(void) {
    g_autoptr(Cpus) low = cpus_from_list("0-2000"), high = cpus_from_list("1500-3000");
    g_autoptr(Cpus) rest = cpus_without(low, high);
    assert_list(rest, "0-1499");
    g_assert_true(cpus_within(rest, low) && !cpus_within(low, rest));
    g_assert_true(cpus_overlap(low, high) && !cpus_overlap(rest, high));
    cpus_keep(low, high);
    assert_list(low, "1500-2000");
    cpus_add_all(rest, high);
    assert_list(rest, "0-3000");
}

static void a_thread_moves_where_it_is_told(void) {
    Cpus before, after;
    g_assert_true(affinity_get(0, &before));
    g_autoptr(Cpus) last = cpus_only(cpus_last(&before));
    g_assert_true(affinity_set(0, last) && affinity_get(0, &after));
    g_assert_true(cpus_equal(last, &after));
    g_assert_cmpint(sched_getcpu(), ==, cpus_last(&before));
    g_assert_false(affinity_set(0, &(Cpus){0}));
    g_assert_true(affinity_set(0, &before));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cpu-set/limit", sets_reach_the_kernels_limit);
    g_test_add_func("/cpu-set/combine", sets_combine);
    g_test_add_func("/cpu-set/affinity", a_thread_moves_where_it_is_told);
    return g_test_run();
}
