#include "linux/clock.h"
#include "process/syscall_decode.h"

#include <sys/syscall.h>
#include <unistd.h>

static Call described(int64_t number) {
    return call_describe(&(Thread){.tid = gettid()}, number, (const uint64_t[6]){STDOUT_FILENO, 0, 32768}, 0);
}

static void the_room_in_a_buffer_of_entries_is_not_bytes_moved(void) {
    g_assert_cmpfloat(described(SYS_write).bytes, ==, 32768);
    g_assert_true(isnan(described(SYS_getdents64).bytes));
    g_assert_cmpint(described(SYS_getdents64).descriptor, ==, STDOUT_FILENO);
}

static bool is_named(Process *process, const char *file, double made_s) {
    Call call = {.descriptor = 3, .target = g_intern_string(file)};
    call_drop_later_file(&call, process, made_s);
    return call.target;
}

static void a_file_that_was_opened_after_the_call_is_not_named(void) {
    Program program;
    program_init(&program);
    Process *process = program_process(&program, getpid());
    const double early_s = now_s() - 0.01;
    g_assert_true(is_named(process, "/first", early_s));
    g_assert_false(is_named(process, "/second", early_s));
    g_assert_false(is_named(process, "/second", early_s));
    g_assert_true(is_named(process, "/second", now_s()));
    program_deinit(&program);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/syscall-decode/bytes", the_room_in_a_buffer_of_entries_is_not_bytes_moved);
    g_test_add_func("/syscall-decode/reused", a_file_that_was_opened_after_the_call_is_not_named);
    return g_test_run();
}
