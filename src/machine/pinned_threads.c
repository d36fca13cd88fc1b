#include "machine/pinned_threads.h"

#include "linux/cpu_set.h"
#include "linux/sysroot.h"
#include "machine/paths.h"
#include "machine/text.h"
#include "machine/tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PF_KTHREAD 0x00200000 /* the kernel moves its own threads back */

SCHEMA(pinned_thread_schema, PinnedThread, REQUIRED(PinnedThread, process), REQUIRED(PinnedThread, thread),
       REQUIRED(PinnedThread, started), REQUIRED(PinnedThread, cpus));

/* UNKNOWN for a thread of the kernel, or one that has ended. */
static int64_t start_of(const char *folder) {
    g_autofree char *line = sysroot_read("%s/stat", folder);
    g_auto(GStrv) fields = line && strrchr(line, ')') ? g_strsplit(strrchr(line, ')'), " ", -1) : NULL;
    enum { FLAGS = 7, START = 20 }; /* counted from the name */
    if (!fields || g_strv_length(fields) <= START || g_ascii_strtoll(fields[FLAGS], NULL, 10) & PF_KTHREAD)
        return UNKNOWN;
    return g_ascii_strtoll(fields[START], NULL, 10);
}

/* Unlike sched_getaffinity, this includes the CPUs that are offline. */
static char *allowed_list(const char *folder) {
    g_autofree char *status = sysroot_read("%s/status", folder);
    return keyed_text(status, "Cpus_allowed_list");
}

void pinned_threads_find(GPtrArray *threads) {
    g_autoptr(Cpus) online = cpus_online();
    g_autoptr(GPtrArray) folders = paths_matching("/proc/[0-9]*/task/[0-9]*", NULL);
    FOR_EACH (const char, folder, folders) {
        g_autofree char *list = allowed_list(folder);
        g_autoptr(Cpus) allowed = cpus_from_list(list);
        PinnedThread found = {.started = list && !cpus_within(online, allowed) ? start_of(folder) : UNKNOWN};
        if (found.started == UNKNOWN ||
            sscanf(folder, "/proc/%" SCNd64 "/task/%" SCNd64, &found.process, &found.thread) != 2)
            continue;
        found.cpus = g_steal_pointer(&list);
        *(PinnedThread *)schema_append(threads, &pinned_thread_schema) = found;
    }
}

static Cpus *taken_offline(const GPtrArray *changes) {
    Cpus *cpus = cpus_new();
    int cpu;
    FOR_EACH (const Change, change, changes)
        if (change->path && g_str_equal(change->setting, TUNING_SIBLINGS) &&
            sscanf(change->path, CPU_ROOT "/cpu%d", &cpu) == 1)
            cpus_add(cpus, cpu);
    return cpus;
}

/* The kernel gives a thread all of its cpuset, less perhaps the CPUs that were offline. */
static bool was_widened(const Cpus *before, const char *list, const Cpus *offline) {
    g_autoptr(Cpus) now = cpus_from_list(list), lost = cpus_without(before, now);
    return !cpus_is_empty(now) && !cpus_equal(before, now) && cpus_within(lost, offline);
}

static void restore(const PinnedThread *pinned, const Cpus *offline, GPtrArray *changes) {
    g_autofree char *folder = g_strdup_printf("/proc/%" PRId64 "/task/%" PRId64, pinned->process, pinned->thread);
    g_autofree char *now = allowed_list(folder);
    g_autoptr(Cpus) before = cpus_from_list(pinned->cpus);
    if (start_of(folder) != pinned->started || !was_widened(before, now, offline)) return;
    Change *change = schema_append(changes, &change_schema);
    *change = (Change){g_strdup("Another program's CPUs"), g_steal_pointer(&folder), g_strdup(pinned->cpus),
                       g_steal_pointer(&now)};
    if (!sysroot_is_host())
        change_skip(change, "a snapshot's threads are not this machine's");
    else if (affinity_set(pinned->thread, before) || errno == ESRCH)
        change->state = CHANGE_RESTORED;
    else
        change->state = CHANGE_STUCK, change->reason = g_strdup(g_strerror(errno));
}

void pinned_threads_restore(const GPtrArray *threads, GPtrArray *changes) {
    g_autoptr(Cpus) offline = taken_offline(changes);
    FOR_EACH (const PinnedThread, pinned, threads) restore(pinned, offline, changes);
}
