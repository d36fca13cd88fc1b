#include "linux/tasks.h"

#include "linux/clock.h"
#include "linux/sysroot.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of stat, numbered as in proc(5). */
enum { STATE = 3, PARENT = 4, FLAGS = 9, MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TICKS = 14, KERNEL_TICKS = 15 };
enum { CODE_END = 27, STACK_START = 28, CPU = 39 };

enum { PF_FORKNOEXEC = 0x40 };

static bool parse_status(const char *text, bool with_children, TaskStatus *status) {
    const char *open = text ? strchr(text, '(') : NULL, *close = text ? strrchr(text, ')') : NULL;
    if (!open || !close || close < open || strlen(close) < 3) return false;
    g_strlcpy(status->name, open + 1, MIN(sizeof status->name, (size_t)(close - open)));
    status->state = close[2];
    int64_t field[CPU + 1] = {0};
    char *rest = (char *)close + 3;
    for (int i = STATE + 1; i <= CPU; i++) field[i] = strtoll(rest, &rest, 10);
    const double tick_s = 1.0 / sysconf(_SC_CLK_TCK);
    status->parent = field[PARENT];
    status->cpu = field[CPU];
    status->only_forked = field[FLAGS] & PF_FORKNOEXEC;
    status->layout = field[STACK_START] ? (uint64_t)field[STACK_START] * 31 + field[CODE_END] : 0;
    status->user_s = tick_s * (field[USER_TICKS] + with_children * field[USER_TICKS + 2]);
    status->kernel_s = tick_s * (field[KERNEL_TICKS] + with_children * field[KERNEL_TICKS + 2]);
    status->faults =
        field[MINOR_FAULTS] + field[MAJOR_FAULTS] + with_children * (field[MINOR_FAULTS + 1] + field[MAJOR_FAULTS + 1]);
    return true;
}

bool task_status(pid_t pid, pid_t tid, TaskStatus *status) {
    g_autofree char *text = sysroot_read("/proc/%d/task/%d/stat", pid, tid);
    return parse_status(text, false, status);
}

bool process_status(pid_t pid, TaskStatus *status) {
    g_autofree char *text = sysroot_read("/proc/%d/stat", pid);
    return parse_status(text, true, status);
}

bool task_schedule(pid_t pid, pid_t tid, TaskSchedule *schedule) {
    g_autofree char *text = sysroot_read("/proc/%d/task/%d/schedstat", pid, tid);
    int64_t running_ns, ready_ns;
    if (!text || sscanf(text, "%" SCNd64 " %" SCNd64 " %" SCNd64, &running_ns, &ready_ns, &schedule->slices) != 3)
        return false;
    schedule->running_s = running_ns * 1e-9;
    schedule->ready_s = ready_ns * 1e-9;
    return true;
}

bool task_call(pid_t pid, pid_t tid, TaskCall *call) {
    g_autofree char *text = sysroot_read("/proc/%d/task/%d/syscall", pid, tid);
    if (!text || !*text) return false;
    *call = (TaskCall){.running = g_str_equal(text, "running"), .number = -1};
    if (call->running) return true;
    char *rest;
    call->number = strtoll(text, &rest, 10);
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->stack_pointer = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return true;
}

static bool parse_transfers(const char *text, Transfers *transfers) {
    if (keyed_integer(text, "syscr") == UNKNOWN) return false;
    *transfers = (Transfers){.reads = keyed_integer(text, "syscr"),
                             .read_bytes = keyed_integer(text, "rchar"),
                             .writes = keyed_integer(text, "syscw"),
                             .written_bytes = keyed_integer(text, "wchar")};
    return true;
}

bool task_transfers(pid_t pid, pid_t tid, Transfers *transfers) {
    g_autofree char *text = sysroot_read("/proc/%d/task/%d/io", pid, tid);
    return parse_transfers(text, transfers);
}

bool process_transfers(pid_t pid, Transfers *transfers) {
    g_autofree char *text = sysroot_read("/proc/%d/io", pid);
    return parse_transfers(text, transfers);
}

GArray *task_children(pid_t pid, pid_t tid) {
    g_autofree char *text = sysroot_read("/proc/%d/task/%d/children", pid, tid);
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    char *rest = text;
    for (pid_t child; rest && (child = strtol(rest, &rest, 10)) > 0;)
        if (child != getpid()) g_array_append_val(children, child);
    return children;
}

GArray *process_threads(pid_t pid) {
    g_autoptr(GPtrArray) names = sysroot_list("/proc/%d/task", pid);
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    FOR_EACH (const char, name, names) {
        const pid_t tid = strtol(name, NULL, 10);
        g_array_append_val(threads, tid);
    }
    return threads;
}

GPtrArray *process_command(pid_t pid) {
    g_autofree char *path = sysroot_path("/proc/%d/cmdline", pid), *text = NULL;
    size_t length = 0;
    g_file_get_contents(path, &text, &length, NULL);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0; at < length; at += strlen(text + at) + 1) g_ptr_array_add(words, g_strdup(text + at));
    return words;
}

pid_t task_process(pid_t tid) {
    g_autofree char *status = sysroot_read("/proc/%d/status", tid);
    return MAX(keyed_integer(status, "Tgid"), 0);
}

/* A process whose first thread has ended shows as a zombie while the others run. */
bool task_is_alive(pid_t tid, bool whole_process) {
    TaskStatus status;
    if (!task_status(tid, tid, &status)) return false;
    if (status.state != 'Z' && status.state != 'X') return true;
    g_autoptr(GArray) threads = whole_process ? process_threads(tid) : NULL;
    return threads && threads->len > 1;
}

double process_cpu_s(pid_t pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_seconds(clock) : NAN;
}

static uint64_t mask_in(const char *status, const char *key) {
    const char *at = strstr(status, key);
    return at ? g_ascii_strtoull(at + strlen(key), NULL, 16) : 0;
}

bool task_signals(pid_t tid, TaskSignals *signals) {
    const uint64_t harmless = 1 << (SIGCHLD - 1) | 1 << (SIGCONT - 1) | 1 << (SIGURG - 1) | 1 << (SIGWINCH - 1);
    g_autofree char *status = sysroot_read("/proc/%d/status", tid);
    if (!status) return false;
    *signals = (TaskSignals){mask_in(status, "\nSigPnd:") | mask_in(status, "\nShdPnd:"), mask_in(status, "\nSigBlk:"),
                             mask_in(status, "\nSigIgn:") | (harmless & ~mask_in(status, "\nSigCgt:"))};
    return true;
}

static void walk_tree(pid_t pid, GArray *processes, GArray *all_threads) {
    g_array_append_val(processes, pid);
    for (guint p = 0; p < processes->len; p++) {
        const pid_t process = g_array_index(processes, pid_t, p);
        g_autoptr(GArray) threads = process_threads(process);
        g_array_append_vals(all_threads, threads->data, threads->len);
        for (guint t = 0; t < threads->len; t++) {
            g_autoptr(GArray) children = task_children(process, g_array_index(threads, pid_t, t));
            g_array_append_vals(processes, children->data, children->len);
        }
    }
}

GArray *process_tree(pid_t pid) {
    GArray *processes = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(pid_t));
    walk_tree(pid, processes, threads);
    return processes;
}

GArray *process_tree_threads(pid_t pid) {
    g_autoptr(GArray) processes = g_array_new(false, false, sizeof(pid_t));
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    walk_tree(pid, processes, threads);
    return threads;
}

void transfers_add(Transfers *total, const Transfers *part, int sign) {
    total->reads += sign * part->reads;
    total->read_bytes += sign * part->read_bytes;
    total->writes += sign * part->writes;
    total->written_bytes += sign * part->written_bytes;
}
