#include "offcpu/wait_tracker.h"

#include "linux/clock.h"
#include "linux/perf_rings.h"
#include "offcpu/blocked_sample.h"
#include "offcpu/wait_timeline.h"

#include <unistd.h>

#define LOOK_INTERVAL_S 0.001
#define LOOK_COST_SHARE 0.2 /* of one CPU */
#define LONGEST_PAUSE_S 0.02
#define LONGEST_LOOK_NS UINT64_C(20000000) /* the rings are not drained meanwhile */
#define WRITE_INTERVAL_NS UINT64_C(100000000)
#define WRITE_INTERVAL_NS_A_THREAD \
    UINT64_C(1000000) /* so that idle threads fill the file no faster than one busy one */

typedef struct {
    WaitTracker *tracker;
    pid_t pid, tid;
    WaitTimeline *timeline;
    bool gone;            /* from /proc, at the last look */
    uint64_t turn;        /* the last in which it was looked at */
    TaskSchedule counted; /* without perf events: the kernel's totals so far */
} Tracked;

struct WaitTracker {
    PerfDataSink *sink;
    guint event;
    GHashTable *threads; /* Tracked, by id */
    Connections *connections;
    uint64_t looked_ns, written_ns;
    uint64_t turn, look_end_ns; /* with many threads, a turn takes several looks */
    bool looked_at_any;
    bool refused; /* some thread's call could not be read */
};

static void write_note(void *context, const WaitNote *note, int64_t length_ns, const uint64_t *frames, size_t depth) {
    const Tracked *tracked = context;
    PerfDataSink *sink = tracked->tracker->sink;
    uint64_t chain[1 + CHAIN_MOST_WORDS] = {PERF_CONTEXT_USER};
    if (depth) memcpy(chain + 1, frames, depth * sizeof *frames);
    g_autofree char *text = wait_note_to_text(note);
    const PerfSample sample = {.ip = chain[1],
                               .period = length_ns,
                               .chain = {(const uint8_t *)chain, depth ? 1 + depth : 0},
                               .raw = {(const uint8_t *)text, strlen(text)}};
    const PerfRecord record = {PERF_RECORD_SAMPLE,  PERF_RECORD_MISC_USER, .pid = tracked->pid,
                               .tid = tracked->tid, .time = sink->time_ns, .sample = sample};
    sink_add_sample(sink, tracked->tracker->event, &record);
}

static void write_stuck(void *tracker, const StuckSocket *socket) {
    Tracked owner = {tracker, socket->process, socket->process};
    write_note(&owner, &(WaitNote){WAIT_SOCKET, .stuck = (StuckSocket *)socket}, 0, NULL, 0);
}

static void tracked_close(void *item) {
    Tracked *tracked = item;
    wait_timeline_write(tracked->timeline, tracked->tracker->sink->time_ns, true, write_note, tracked);
    wait_timeline_destroy(tracked->timeline);
    g_free(tracked);
}

/* perf's own event of this name is BPF's output, whose raw data newer versions would try to read. */
WaitTracker *wait_tracker_create(PerfDataSink *sink) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
                                   .exclude_kernel = true};
    perf_rings_shape(&attr);
    WaitTracker *tracker = g_new(WaitTracker, 1);
    *tracker = (WaitTracker){sink,
                             perf_writer_add_event(sink->writer, &attr, PERF_OFF_CPU_EVENT),
                             g_hash_table_new_full(NULL, NULL, NULL, tracked_close),
                             connections_create(write_stuck, tracker),
                             .written_ns = now_ns(),
                             .turn = 1};
    return tracker;
}

void wait_tracker_finish(WaitTracker *tracker, GPtrArray *warnings) {
    FOR_EACH_VALUE (Tracked, tracked, tracker->threads) wait_timeline_caught_up(tracked->timeline);
    g_hash_table_unref(tracker->threads);
    connections_destroy(tracker->connections);
    if (tracker->refused)
        texts_add(warnings, "Some waits have no kind or stack: reading a thread's call needs the right to trace it "
                            "(kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE).");
    g_free(tracker);
}

static Tracked *find(const WaitTracker *tracker, pid_t tid) {
    return g_hash_table_lookup(tracker->threads, GINT_TO_POINTER(tid));
}

static Tracked *add(WaitTracker *tracker, pid_t pid, pid_t tid, ThreadState state, uint64_t time_ns) {
    const Tracked tracked = {tracker, pid, tid, wait_timeline_create(state, time_ns)};
    g_hash_table_insert(tracker->threads, GINT_TO_POINTER(tid), g_memdup2(&tracked, sizeof tracked));
    return find(tracker, tid);
}

/* A thread that is ready to run may or may not have a CPU; if not, its next record shows the mistake. */
static ThreadState state_now(pid_t pid, pid_t tid) {
    TaskStatus status;
    if (!task_status(pid, tid, &status) || status.state == 'Z' || status.state == 'X') return THREAD_UNKNOWN;
    return status.state == 'R' ? THREAD_RUNNING : THREAD_BLOCKED;
}

void wait_tracker_adopt(WaitTracker *tracker, const Thread *thread) {
    const pid_t pid = thread->process->pid;
    const ThreadState state = state_now(pid, thread->tid);
    const bool is_the_kernels = !thread->process->transcribed; /* it has no mappings */
    if (pid == getpid() || is_the_kernels || state == THREAD_UNKNOWN) return;
    task_schedule(pid, thread->tid, &add(tracker, pid, thread->tid, state, now_ns())->counted);
}

void wait_tracker_sampled(WaitTracker *tracker, pid_t tid, const CallChain *chain) {
    const Tracked *tracked = find(tracker, tid);
    if (tracked) wait_timeline_place(tracked->timeline, chain->words + chain->user, chain->count - chain->user);
}

static bool read_queue_total(Tracked *tracked) {
    TaskSchedule schedule;
    if (!task_schedule(tracked->pid, tracked->tid, &schedule)) return false;
    wait_timeline_queue_total(tracked->timeline, llround(schedule.ready_s * 1e9), now_ns());
    return true;
}

static gboolean is_of_process(void *tid G_GNUC_UNUSED, void *tracked, void *pid) {
    return ((Tracked *)tracked)->pid == GPOINTER_TO_INT(pid);
}

/* Whichever thread made the exec has the leader's id from now on, and is the only one. */
void wait_tracker_before_exec(WaitTracker *tracker, pid_t pid) {
    const Tracked *leader = find(tracker, pid);
    const TaskSchedule counted = leader ? leader->counted : (TaskSchedule){0};
    g_hash_table_foreach_remove(tracker->threads, is_of_process, GINT_TO_POINTER(pid));
    add(tracker, pid, pid, THREAD_RUNNING, tracker->sink->time_ns)->counted = counted;
}

static void follow_switch(const Tracked *tracked, const PerfRecord *record) {
    const ThreadState state = !record->context_switch.out        ? THREAD_RUNNING
                              : record->context_switch.preempted ? THREAD_QUEUED
                                                                 : THREAD_BLOCKED;
    if (tracked) wait_timeline_switch(tracked->timeline, state, record->time);
}

static void follow_fork(WaitTracker *tracker, const PerfRecord *record) {
    if (!find(tracker, record->task.parent_tid)) return;
    wait_timeline_queue_total(add(tracker, record->task.pid, record->task.tid, THREAD_QUEUED, record->time)->timeline,
                              0, 0);
}

static void follow_exit(WaitTracker *tracker, pid_t tid) {
    Tracked *tracked = find(tracker, tid);
    if (tracked) read_queue_total(tracked); /* a leader's is there until it is reaped */
    g_hash_table_remove(tracker->threads, GINT_TO_POINTER(tid));
}

void wait_tracker_follow(WaitTracker *tracker, const PerfRecord *record) {
    tracker->sink->time_ns = MAX(tracker->sink->time_ns, record->time);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE: follow_switch(find(tracker, record->tid), record); break;
    case PERF_RECORD_FORK: follow_fork(tracker, record); break;
    case PERF_RECORD_EXIT: follow_exit(tracker, record->task.tid); break;
    case PERF_RECORD_COMM:
        if (record->name.by_exec) wait_tracker_before_exec(tracker, record->name.pid);
        break;
    case PERF_RECORD_LOST:
        FOR_EACH_VALUE (Tracked, tracked, tracker->threads)
            wait_timeline_switch(tracked->timeline, THREAD_UNKNOWN, record->time);
        break;
    default: break;
    }
}

static void see(Tracked *tracked, Thread *thread, const TaskCall *call, char state) {
    uint64_t time_ns;
    GBytes *wait =
        sample_blocked_thread(tracked->tracker->sink, tracked->tracker->connections, thread, call, state, &time_ns);
    if (wait) wait_timeline_see(tracked->timeline, wait, time_ns);
}

static void look_for_wait(WaitTracker *tracker, Tracked *tracked) {
    if (tracked->turn == tracker->turn || now_ns() > tracker->look_end_ns) return;
    tracked->turn = tracker->turn;
    tracker->looked_at_any = true;
    TaskCall call = {0};
    const bool readable = task_call(tracked->pid, tracked->tid, &call);
    if (call.running || (!readable && state_now(tracked->pid, tracked->tid) != THREAD_BLOCKED)) return;
    tracker->refused |= !readable;
    see(tracked, program_thread(&tracker->sink->aggregator.program, tracked->pid, tracked->tid), &call, 0);
}

/* Returns whether the thread is to be dropped: it had gone at the last look, and no record of its end has come. */
static gboolean look_at(void *tid G_GNUC_UNUSED, void *item, void *tracker) {
    Tracked *tracked = item;
    if (tracked->gone) return true;
    if (wait_timeline_state(tracked->timeline) == THREAD_UNKNOWN) {
        wait_timeline_switch(tracked->timeline, state_now(tracked->pid, tracked->tid), now_ns());
        tracked->gone = wait_timeline_state(tracked->timeline) == THREAD_UNKNOWN;
    }
    const bool has_waited = wait_timeline_wants_look(tracked->timeline);
    wait_timeline_caught_up(tracked->timeline);
    if (has_waited &&
        (wait_timeline_state(tracked->timeline) != THREAD_BLOCKED || wait_timeline_wants_look(tracked->timeline)))
        look_for_wait(tracker, tracked);
    /* A kernel may keep no such total. */
    if (wait_timeline_wants_queue_total(tracked->timeline) && !read_queue_total(tracked))
        wait_timeline_queue_total(tracked->timeline, 0, now_ns());
    return false;
}

static void write_if_due(WaitTracker *tracker, uint64_t until_ns) {
    const uint64_t interval_ns =
        MAX(WRITE_INTERVAL_NS, g_hash_table_size(tracker->threads) * WRITE_INTERVAL_NS_A_THREAD);
    if (until_ns < tracker->written_ns + interval_ns) return;
    tracker->written_ns = until_ns;
    tracker->sink->time_ns = MAX(tracker->sink->time_ns, until_ns);
    FOR_EACH_VALUE (Tracked, tracked, tracker->threads)
        wait_timeline_write(tracked->timeline, until_ns, false, write_note, tracked);
}

/* Timelines are written up to the look before: if the rings had overflowed by then, the kernel has since said so. The
 * interval varies so as not to keep step with the program's own timers. */
double wait_tracker_look(WaitTracker *tracker) {
    const double spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t time_ns = now_ns();
    tracker->look_end_ns = time_ns + LONGEST_LOOK_NS;
    g_hash_table_foreach_remove(tracker->threads, look_at, tracker);
    tracker->turn += now_ns() <= tracker->look_end_ns || !tracker->looked_at_any;
    tracker->looked_at_any = false;
    write_if_due(tracker, tracker->looked_ns);
    tracker->looked_ns = time_ns;
    const double cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s;
    connections_watch(tracker->connections, &tracker->sink->aggregator.program);
    return CLAMP(cost_s / LOOK_COST_SHARE, LOOK_INTERVAL_S, LONGEST_PAUSE_S) * g_random_double_range(0.5, 1.5);
}

/* A thread that is new has been alive for at least as long as it has run and queued. */
static Tracked *find_or_add(WaitTracker *tracker, const Thread *thread) {
    const uint64_t age_ns = llround((thread->last.running_s + thread->last.ready_s) * 1e9);
    return find(tracker, thread->tid)
               ?: add(tracker, thread->process->pid, thread->tid, THREAD_RUNNING, now_ns() - age_ns);
}

void wait_tracker_blocked(void *context, Thread *thread, const TaskCall *call, char state) {
    WaitTracker *tracker = context;
    tracker->refused |= !call->pc && state == 'S';
    see(find_or_add(tracker, thread), thread, call, state);
}

static gboolean tally(void *tid, void *item, void *called_s) {
    Tracked *tracked = item;
    const Thread *thread = g_hash_table_lookup(tracked->tracker->sink->aggregator.program.threads, tid);
    if (!thread || thread->seen_s < *(double *)called_s || !thread->scheduled) return true;
    const TaskSchedule before = tracked->counted, after = tracked->counted = thread->last;
    const ThreadGain gain = {llround((after.running_s - before.running_s) * 1e9),
                             llround((after.ready_s - before.ready_s) * 1e9), !thread->running,
                             after.slices != before.slices};
    wait_timeline_tally(tracked->timeline, gain, llround(thread->seen_s * 1e9));
    return false;
}

void wait_tracker_tally(WaitTracker *tracker, double called_s) {
    Program *program = &tracker->sink->aggregator.program;
    FOR_EACH_VALUE (const Thread, thread, program->threads)
        if (thread->running) find_or_add(tracker, thread);
    g_hash_table_foreach_remove(tracker->threads, tally, &called_s);
    write_if_due(tracker, tracker->sink->time_ns);
    connections_watch(tracker->connections, program);
}
