#include "jobs/top.h"

#include "linux/clock.h"
#include "linux/signal_forwarding.h"
#include "linux/sysroot.h"

#include <unistd.h>

#define FIRST_LOOK_S 0.25
#define BUSY_SHARE 0.02 /* of one CPU */

enum { MOST_WATCHED = 8 };

struct Top {
    pid_t pid;
    RunOptions options;
    GHashTable *cpu_ms; /* by process id, at the last look; NULL before the first */
    double looked_s;
    bool watched;
};

typedef struct {
    pid_t pid;
    double cpu_s;
} Candidate;

Top *top_create(pid_t pid, const RunOptions *options) {
    signals_forward(0);
    return g_memdup2(&(Top){pid, *options}, sizeof(Top));
}

void top_destroy(Top *top) {
    signals_stop_forwarding();
    g_clear_pointer(&top->cpu_ms, g_hash_table_unref);
    g_free(top);
}

bool top_is_over(const Top *top) {
    return signals_interrupted() || (top->pid && top->watched && !task_is_alive(top->pid, true));
}

/* The link can be read by just those who may trace the process, and a kernel thread has none. */
static bool may_watch(pid_t pid) {
    g_autofree char *program = sysroot_read_link("/proc/%d/exe", pid);
    return program && pid != getpid();
}

static int busier_first(const void *a, const void *b) {
    return larger_first(((const Candidate *)a)->cpu_s, ((const Candidate *)b)->cpu_s);
}

/* The processes that have been busy since the last look. */
static GArray *look(Top *top) {
    GArray *busy = g_array_new(false, false, sizeof(Candidate));
    g_autoptr(GHashTable) before = g_steal_pointer(&top->cpu_ms);
    g_autoptr(GPtrArray) names = sysroot_list("/proc");
    top->cpu_ms = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, name, names) {
        const pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        const double cpu_s = pid > 0 ? fmax(process_cpu_s(pid), 0) : 0;
        const Candidate gain = {
            pid, before ? cpu_s - GPOINTER_TO_SIZE(g_hash_table_lookup(before, GINT_TO_POINTER(pid))) * 1e-3 : 0};
        g_hash_table_insert(top->cpu_ms, GINT_TO_POINTER(pid), GSIZE_TO_POINTER(cpu_s * 1e3));
        if (gain.cpu_s > BUSY_SHARE * (now_s() - top->looked_s) && may_watch(pid)) g_array_append_val(busy, gain);
    }
    top->looked_s = now_s();
    g_array_sort(busy, busier_first);
    return busy;
}

static bool descends_from_any(pid_t pid, const GArray *busy) {
    TaskStatus status;
    for (int steps = 0; steps < 64 && process_status(pid, &status) && (pid = status.parent) > 0; steps++)
        for (guint i = 0; i < MIN(busy->len, MOST_WATCHED); i++)
            if (g_array_index(busy, Candidate, i).pid == pid) return true;
    return false;
}

static void pause_for(double seconds) {
    for (const double end_s = now_s() + seconds; now_s() < end_s && !signals_interrupted();)
        signals_await_children(end_s - now_s());
}

/* A process is watched with its descendants. */
static Run *watch_the_busiest(Top *top) {
    if (!top->cpu_ms) {
        g_array_unref(look(top));
        pause_for(FIRST_LOOK_S);
    }
    g_autoptr(GArray) busy = look(top);
    pid_t chosen[MOST_WATCHED];
    size_t count = 0;
    for (guint i = 0; i < MIN(busy->len, MOST_WATCHED); i++)
        if (!descends_from_any(g_array_index(busy, Candidate, i).pid, busy))
            chosen[count++] = g_array_index(busy, Candidate, i).pid;
    Run *run = count ? run_job_processes(chosen, count, &top->options, NULL) : NULL;
    signals_forward(0);
    if (!run) pause_for(top->options.duration_s);
    return run;
}

Run *top_next(Top *top, GError **error) {
    if (!top->pid) return watch_the_busiest(top);
    Run *run = run_job_processes(&top->pid, 1, &top->options, top->watched ? NULL : error);
    top->watched = true;
    signals_forward(0);
    return run;
}
