/* Two threads are sampled in turn, a moment apart, each always at one line. */
#include "profile/aggregator.h"
#include "symbols/module.h"

#define PERIOD_S 0.001

enum { ROUNDS = 100 };

static Stack *stack_at(Modules *modules, const char *function, int line) {
    Stack *stack = g_malloc0(sizeof *stack + sizeof(CodeAddress));
    const SourceFrame frame = {function, "app.c", line, .users_own = true};
    stack->depth = 1;
    stack->frames[0] = source_code_address(modules, modules_add_source(modules, "[test]", &frame));
    return stack;
}

/* The share of the second thread's time that counts as a twin's. */
static double twin_share(const char *function, int line, int cpu) {
    Modules *modules = modules_create();
    g_autofree Stack *first = stack_at(modules, "work", 7), *second = stack_at(modules, function, line);
    Company company = {0};
    for (int i = 0; i < ROUNDS; i++) {
        company_note(&company, &(Worker){1, 0, i * PERIOD_S, first, true}, first, PERIOD_S);
        company_note(&company, &(Worker){2, cpu, (i + 0.5) * PERIOD_S, second, true}, second, PERIOD_S);
    }
    g_assert_cmpfloat(second->alone_s, ==, 0);
    const double share = twin_seconds(second) / (ROUNDS * PERIOD_S);
    modules_destroy(modules);
    return share;
}

static void test_same_code(void) {
    g_assert_cmpfloat_with_epsilon(twin_share("work", 7, 1), 1, 1e-6);
}

static void test_another_copy_of_the_line(void) {
    g_assert_cmpfloat_with_epsilon(twin_share("inlined", 7, 1), 1, 1e-6);
}

static void test_other_work(void) {
    g_assert_cmpfloat(twin_share("write_log", 30, 1), ==, 0);
}

static void test_turns_on_one_cpu(void) {
    g_assert_cmpfloat(twin_share("work", 7, 0), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/company/same-code", test_same_code);
    g_test_add_func("/company/another-copy-of-the-line", test_another_copy_of_the_line);
    g_test_add_func("/company/other-work", test_other_work);
    g_test_add_func("/company/turns-on-one-cpu", test_turns_on_one_cpu);
    return g_test_run();
}
