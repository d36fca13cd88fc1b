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

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/syscall-decode/bytes", the_room_in_a_buffer_of_entries_is_not_bytes_moved);
    return g_test_run();
}
