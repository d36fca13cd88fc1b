#include "process/thread_scan.h"

#include "linux/clock.h"

#define FORGET_AFTER_S 0.25 /* by when the last samples of an ended thread have been folded */

typedef struct {
    BlockedHandler on_blocked;
    void *context;
    GArray *to_visit; /* processes */
} ThreadScan;

static void read_state(const ThreadScan *scan, Thread *thread) {
    const pid_t pid = thread->process->pid;
    TaskCall call = {.number = -1};
    TaskStatus status = {0};
    const bool readable = task_call(pid, thread->tid, &call);
    if ((!call.running || !*thread->name || thread->last.slices % 16 == 0) && task_status(pid, thread->tid, &status))
        g_strlcpy(thread->name, status.name, sizeof thread->name);
    /* A thread that cpuwhy itself holds was running. */
    thread->running = call.running || (!readable && status.state == 'R') || status.state == 't';
    const bool alive = status.state && status.state != 'Z' && status.state != 'X';
    thread->wait = NULL;
    if (!thread->running && alive) scan->on_blocked(scan->context, thread, &call, status.state);
    thread->blocked_s = now_s();
}

static void look_at_thread(const ThreadScan *scan, Thread *thread) {
    const pid_t pid = thread->process->pid;
    const TaskSchedule before = thread->last;
    const bool known = thread->scheduled;
    thread->scheduled = task_schedule(pid, thread->tid, &thread->last);
    thread->seen_s = now_s();
    thread->gained = (TaskSchedule){thread->last.running_s - before.running_s, thread->last.ready_s - before.ready_s};
    const bool ran = !known || before.slices != thread->last.slices || before.running_s != thread->last.running_s;
    if (!ran && !thread->running) return; /* it is blocked where it was, or has only just been woken */
    read_state(scan, thread);
    g_autoptr(GArray) children = task_children(pid, thread->tid);
    g_array_append_vals(scan->to_visit, children->data, children->len);
}

void thread_scan(Program *program, double now, BlockedHandler on_blocked, void *context) {
    g_autoptr(GArray) to_visit = g_array_new(false, false, sizeof(pid_t));
    const ThreadScan scan = {on_blocked, context, to_visit};
    FOR_EACH_VALUE (Process, process, program->processes)
        if (!process->ended) g_array_append_val(to_visit, process->pid);
    for (guint i = 0; i < to_visit->len; i++) {
        Process *process = program_process(program, g_array_index(to_visit, pid_t, i));
        if (process->looked_s == now) continue;
        process->looked_s = now;
        g_autoptr(GArray) threads = process_threads(process->pid);
        process->ended = threads->len == 0;
        if (!process->ended) process->seen_s = now;
        for (guint t = 0; t < threads->len; t++)
            look_at_thread(&scan, program_thread(program, process->pid, g_array_index(threads, pid_t, t)));
    }
    FOR_EACH_VALUE (Thread, thread, program->threads)
        if (thread->seen_s < now) thread->running = false, thread->wait = NULL;
    program_forget(program, now - FORGET_AFTER_S);
}
