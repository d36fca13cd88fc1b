/* Reading a made-up bash. test_runtime_shell.py has real ones. */
#include "support/bash_image.h"
#include "symbols/ownership.h"

static void test_calls(void) {
    g_autofree BashImage *image = bash_image_create();
    ShellStack stack;
    g_assert_true(shell_read_stack(&image->shell, false, &stack));
    g_assert_true(stack.whole && stack.count == 2 && stack.calls[0].line == 2 && stack.calls[1].line == 30);
    g_assert_cmpstr(stack.calls[0].function, ==, "build");
    g_assert_cmpstr(stack.calls[0].source, ==, "lib.sh");
    g_assert_cmpstr(stack.calls[1].source, ==, "run.sh");
    g_assert_cmpint(shell_leave_input(&image->shell, &stack, stack.calls[0].source), ==, 7);
    g_assert_cmpint(shell_leave_input(&image->shell, &stack, stack.calls[0].source), ==, UNKNOWN);
}

static void test_awaited_command(void) {
    g_autofree BashImage *image = bash_image_create();
    ShellStack stack;
    g_assert_true(shell_read_stack(&image->shell, true, &stack));
    g_assert_cmpint(stack.calls[0].line, ==, 9);
    image->binary.globals[BASH_CURRENT_COMMAND] = 0;
    g_assert_true(shell_read_stack(&image->shell, true, &stack));
    g_assert_cmpint(stack.calls[0].line, ==, 5);
}

/* bash renumbers an array's elements as it pushes one. */
static void test_torn_array(void) {
    g_autofree BashImage *image = bash_image_create();
    ShellStack stack;
    image->bytes[image->innermost_function - BASH_IMAGE_START] = 1;
    g_assert_false(shell_read_stack(&image->shell, false, &stack));
}

static void test_ownership(void) {
    g_assert_true(script_is_users_own("/home/me/bin/deploy"));
    g_assert_true(script_is_users_own("/usr/local/bin/backup"));
    g_assert_false(script_is_users_own("/usr/bin/ldd"));
    g_assert_false(script_is_users_own("environment"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bash/calls", test_calls);
    g_test_add_func("/bash/awaited-command", test_awaited_command);
    g_test_add_func("/bash/torn-array", test_torn_array);
    g_test_add_func("/bash/ownership", test_ownership);
    return g_test_run();
}
