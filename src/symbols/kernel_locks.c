/* The kernel's locks have slow paths that run only while another CPU holds the lock. */
#include "symbols/kernel_locks.h"

#include "linux/kallsyms.h"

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

/* Each runs to the next function. */
static bool note_bounds(const Kallsym *symbol, void *context G_GNUC_UNUSED) {
    for (size_t i = 0; symbol->is_function && i < G_N_ELEMENTS(slow_paths); i++) {
        if (slow_paths[i].start && !slow_paths[i].end && symbol->address > slow_paths[i].start)
            slow_paths[i].end = symbol->address;
        if (!slow_paths[i].start && g_str_equal(symbol->name, slow_paths[i].function))
            slow_paths[i].start = symbol->address;
    }
    return !symbol->module;
}

void kernel_locks_load(void) {
    kallsyms_each(NULL, note_bounds, NULL);
}

const char *kernel_lock_at(uint64_t pc) {
    for (size_t i = 0; i < G_N_ELEMENTS(slow_paths); i++)
        if (pc >= slow_paths[i].start && pc < slow_paths[i].end) return g_intern_string(slow_paths[i].lock);
    return NULL;
}
