/* The size of a working set, from replays that each see a little of it. */
#include "sim/working_set.h"

enum { REPLAYS = 20, EACH = 300 };

static SizeEstimate estimate_of(uint64_t (*draw)(GRand *), double most) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    SeenMembers seen_members;
    WorkingSet working_set = {0};
    seen_members_init(&seen_members);
    for (uint32_t replay = 1; replay <= REPLAYS; replay++) {
        g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
        for (int i = 0; i < EACH; i++) {
            const uint64_t member = draw(random);
            if (g_hash_table_add(met, (void *)member))
                working_set_add(&working_set, &seen_members, replay, member, true);
        }
    }
    seen_members_deinit(&seen_members);
    return working_set_estimate(&working_set, most);
}

static uint64_t from_small_table(GRand *random) {
    return g_rand_int_range(random, 0, 500);
}

static uint64_t from_large_table(GRand *random) {
    return g_rand_int_range(random, 0, 100000);
}

/* Every level of a tree is visited equally often. */
static uint64_t from_tree(GRand *random) {
    const int level = g_rand_int_range(random, 0, 20);
    return g_rand_int_range(random, 1 << level, 2 << level);
}

static void test_even_tables(void) {
    g_assert_cmpfloat_with_epsilon(estimate_of(from_small_table, 1e7).size, 500, 10);
    g_assert_cmpfloat_with_epsilon(estimate_of(from_large_table, 1e7).size, 100000, 20000);
}

static void test_hot_members_do_not_hide_the_rest(void) {
    const SizeEstimate estimate = estimate_of(from_tree, 1 << 20);
    g_assert_cmpfloat(estimate.size, >, 100000);
    g_assert_cmpfloat(estimate.size, <=, 1 << 20);
}

static void test_two_replays_of_one_stretch_of_a_chain(void) {
    SeenMembers seen_members;
    WorkingSet working_set = {0};
    seen_members_init(&seen_members);
    for (uint32_t replay = 1; replay <= REPLAYS; replay++)
        for (uint64_t i = 0; i < EACH; i++)
            working_set_add(&working_set, &seen_members, replay, (uint64_t)MAX(replay, 2) * EACH + i, true);
    seen_members_deinit(&seen_members);
    g_assert_cmpfloat(working_set_estimate(&working_set, 4e6).size, ==, 4e6);
}

static void test_one_line_on_each_page(void) {
    SeenMembers seen_members;
    WorkingSet spread = {0}, packed = {0}, pages = {0}, few_pages = {0};
    seen_members_init(&seen_members);
    for (uint32_t replay = 1; replay <= 2; replay++)
        for (uint64_t i = 0; i < 64; i++) {
            working_set_add(&spread, &seen_members, replay, 65 * i, true);
            working_set_add(&pages, &seen_members, replay, i, true);
            working_set_add(&packed, &seen_members, replay, 32 * i, true);
            if (i % 2 == 0) working_set_add(&few_pages, &seen_members, replay, i / 2, true);
        }
    seen_members_deinit(&seen_members);
    g_assert_true(working_set_is_one_for_each(&spread, &pages, 65));
    g_assert_false(working_set_is_one_for_each(&packed, &few_pages, 32));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/census/even-tables", test_even_tables);
    g_test_add_func("/census/hot-members-do-not-hide-the-rest", test_hot_members_do_not_hide_the_rest);
    g_test_add_func("/census/one-stretch-twice", test_two_replays_of_one_stretch_of_a_chain);
    g_test_add_func("/census/one-line-on-each-page", test_one_line_on_each_page);
    return g_test_run();
}
