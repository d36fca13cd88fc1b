/* The kernel's locks have slow paths that run only while another CPU holds the lock. */
#include "symbols/kernel_locks.h"

#include "linux/sysroot.h"

#include <string.h>

static struct {
    const char *function, *lock;
    uint64_t start, end;
} slow_paths[] = {
    {"native_queued_spin_lock_slowpath", "a spin lock"},
    {"__pv_queued_spin_lock_slowpath", "a spin lock"},
    {"queued_spin_lock_slowpath", "a spin lock"},
    {"queued_read_lock_slowpath", "a reader-writer spin lock"},
    {"queued_write_lock_slowpath", "a reader-writer spin lock"},
    {"osq_lock", "a mutex or semaphore"},
    {"mutex_spin_on_owner", "a mutex"},
    {"rwsem_spin_on_owner", "a reader-writer semaphore"},
    {"rwsem_optimistic_spin", "a reader-writer semaphore"},
    {"rwsem_down_write_slowpath", "a reader-writer semaphore"},
};

/* Lines are "ADDRESS TYPE NAME", in address order; the addresses are 0 for those who may not see them. */
void kernel_locks_load(void) {
    g_autofree char *symbols = sysroot_read("/proc/kallsyms");
    for (size_t i = 0; symbols && i < G_N_ELEMENTS(slow_paths); i++) {
        g_autofree char *ending = g_strdup_printf(" %s\n", slow_paths[i].function);
        const char *name = strstr(symbols, ending);
        const char *line = name ? memrchr(symbols, '\n', name - symbols) : NULL;
        if (!line) continue;
        slow_paths[i].start = g_ascii_strtoull(line + 1, NULL, 16);
        slow_paths[i].end = g_ascii_strtoull(name + strlen(ending), NULL, 16);
    }
}

const char *kernel_lock_at(uint64_t pc) {
    for (size_t i = 0; i < G_N_ELEMENTS(slow_paths); i++)
        if (pc >= slow_paths[i].start && pc < slow_paths[i].end) return g_intern_static_string(slow_paths[i].lock);
    return NULL;
}
