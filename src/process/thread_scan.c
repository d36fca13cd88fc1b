#include "process/thread_scan.h"

#include "linux/clock.h"

enum { POLLS_FOR_A_STATUS = 8 }; /* of a thread that keeps running: its name and CPU seldom change */

typedef struct {
    ThreadPoll poll;
    unsigned polls;
} Polled;

static const StateKind polled_kind = {sizeof(Polled)};
static const StateKind layout_kind = {sizeof(uint64_t)};

const ThreadPoll *thread_poll(Thread *thread) {
    return &((Polled *)thread_state(thread, &polled_kind))->poll;
}

static void follow_task(Program *program, uint32_t type, pid_t pid, pid_t tid, pid_t parent_pid, pid_t parent_tid) {
    program_follow(program, &(PerfRecord){type, .pid = pid, .tid = tid, .task = {pid, parent_pid, tid, parent_tid}});
}

static void follow_name(Program *program, pid_t pid, pid_t tid, const char *name, bool by_exec) {
    const uint16_t misc = by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
    program_follow(program,
                   &(PerfRecord){PERF_RECORD_COMM, misc, .pid = pid, .tid = tid, .name = {pid, tid, name, by_exec}});
}

Thread *program_adopt(Program *program, pid_t tid) {
    const pid_t pid = task_process(tid);
    TaskStatus status;
    if (!pid || !task_status(pid, tid, &status) || status.state == 'Z' || status.state == 'X') return NULL;
    follow_name(program, pid, tid, status.name, false);
    Thread *thread = program_thread(program, pid, tid);
    thread->running = status.state == 'R';
    thread->process->parent = status.parent;
    *(uint64_t *)process_state(thread->process, &layout_kind) = status.layout;
    process_refresh(thread->process, tid, thread->process->mapped_s > 0 ? INFINITY : 0);
    return thread;
}

/* A child that has been forked has its parent's layout until its exec. */
static void follow_status(Thread *thread, const TaskStatus *status) {
    Process *process = thread->process;
    const uint64_t known = *(uint64_t *)process_state(process, &layout_kind);
    const bool by_exec =
        thread->tid == process->pid && status->layout && status->layout != known && (known || !status->only_forked);
    if (by_exec || !g_str_equal(status->name, thread->name))
        follow_name(process->program, process->pid, thread->tid, status->name, by_exec);
    if (status->layout && (by_exec || !known)) *(uint64_t *)process_state(process, &layout_kind) = status->layout;
}

static void find_children(Thread *thread, GArray *to_poll) {
    Program *program = thread->process->program;
    g_autoptr(GArray) children = task_children(thread->process->pid, thread->tid);
    for (guint i = 0; i < children->len; i++) {
        const pid_t child = g_array_index(children, pid_t, i);
        if (program_find_process(program, child) || !task_is_alive(child, false)) continue;
        follow_task(program, PERF_RECORD_FORK, child, child, thread->process->pid, thread->tid);
        g_array_append_val(to_poll, child);
    }
}

/* Returns false for a thread that has ended. One that the tracer holds was running. */
static bool read_state(Thread *thread, Polled *polled) {
    ThreadPoll *poll = &polled->poll;
    const pid_t pid = thread->process->pid;
    poll->call = (TaskCall){.number = -1};
    const bool readable = task_call(pid, thread->tid, &poll->call);
    if (poll->call.running && polled->polls++ % POLLS_FOR_A_STATUS && !poll->status.only_forked)
        return thread->running = true;
    if (!task_status(pid, thread->tid, &poll->status)) return false;
    const char state = poll->status.state;
    thread->cpu = poll->status.cpu;
    thread->running = poll->call.running || (!readable && state == 'R') || state == 't';
    return state != 'Z' && state != 'X';
}

/* Not every kernel keeps the scheduler's totals; the status has the same in ticks. */
static bool read_schedule(const Thread *thread, TaskSchedule *schedule) {
    TaskStatus status;
    if (task_schedule(thread->process->pid, thread->tid, schedule)) return true;
    if (!task_status(thread->process->pid, thread->tid, &status)) return false;
    *schedule = (TaskSchedule){status.user_s + status.kernel_s, .slices = schedule->slices + 1};
    return true;
}

static bool poll_thread(const ThreadScan *scan, Thread *thread, GArray *to_poll) {
    Polled *polled = thread_state(thread, &polled_kind);
    ThreadPoll *poll = &polled->poll;
    const TaskSchedule before = poll->schedule;
    if (!read_schedule(thread, &poll->schedule)) return false;
    poll->moved = !poll->time_s || thread->running || before.slices != poll->schedule.slices ||
                  before.running_s != poll->schedule.running_s;
    poll->time_s = now_s();
    const bool alive = !poll->moved || read_state(thread, polled);
    if (!alive) thread->running = poll->moved = false;
    if (poll->moved && scan->finds_changes) follow_status(thread, &poll->status);
    if (poll->moved && scan->finds_changes && scan->inherit) find_children(thread, to_poll);
    scan->on_poll(scan->context, thread, poll);
    return alive;
}

/* A first thread that has ended stays listed while the others run. */
static void find_threads(Program *program, pid_t pid) {
    g_autoptr(GArray) threads = process_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        if (!program_find_thread(program, tid) && (tid != pid || task_is_alive(pid, false)))
            follow_task(program, PERF_RECORD_FORK, pid, tid, pid, pid);
    }
}

static GArray *keys_of(GHashTable *table) {
    GArray *keys = g_array_sized_new(false, false, sizeof(pid_t), g_hash_table_size(table));
    void *key;
    for (GHashTableIter each = iterator_over(table); g_hash_table_iter_next(&each, &key, NULL);)
        g_array_append_val(keys, (pid_t){GPOINTER_TO_INT(key)});
    return keys;
}

/* The order is shuffled as it goes, so that a scan that ends early is a fair sample. */
void thread_scan(Program *program, const ThreadScan *scan) {
    g_autoptr(GArray) processes = keys_of(program->processes);
    for (guint i = 0; scan->finds_changes && scan->inherit && i < processes->len; i++)
        find_threads(program, g_array_index(processes, pid_t, i));
    g_autoptr(GArray) to_poll = keys_of(program->threads);
    for (int running = 0; to_poll->len && running < scan->most_running;) {
        const int index = g_random_int_range(0, (int)to_poll->len);
        Thread *thread = program_find_thread(program, g_array_index(to_poll, pid_t, index));
        g_array_remove_index_fast(to_poll, index);
        if (!thread) continue; /* another's exec has ended it */
        const Process *process = thread->process;
        if (poll_thread(scan, thread, to_poll))
            running += thread->running;
        else if (scan->finds_changes)
            follow_task(program, PERF_RECORD_EXIT, process->pid, thread->tid, process->parent, process->parent);
        else
            thread->running = false;
    }
}
