#include "linux/cpu_set.h"
#include "machine/pinned_threads.h"

#include <unistd.h>

/* The test widens its own affinity, as the kernel would, and leaves every other thread out of the list. */
static void a_widened_thread_is_narrowed(void) {
    Cpus all, now;
    g_assert_true(affinity_get(0, &all));
    if (cpus_count(&all) < 2) return g_test_skip("the host lacks two_cores");
    g_autoptr(Cpus) last = cpus_only(cpus_last(&all));
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(pinned_thread_schema.destroy);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(change_schema.destroy);
    g_assert_true(affinity_set(0, last));
    pinned_threads_find(threads);
    for (guint i = threads->len; i--;)
        if (((PinnedThread *)threads->pdata[i])->thread != getpid()) g_ptr_array_remove_index(threads, i);
    g_assert_true(affinity_set(0, &all));
    pinned_threads_restore(threads, changes);
    g_assert_true(affinity_get(0, &now) && cpus_equal(&now, last));
    g_assert_cmpuint(changes->len, ==, 1);
    g_assert_cmpint(((Change *)changes->pdata[0])->state, ==, CHANGE_RESTORED);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pinned-threads/restore", a_widened_thread_is_narrowed);
    return g_test_run();
}
