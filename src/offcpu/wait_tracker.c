#include "offcpu/wait_tracker.h"

#include "linux/clock.h"
#include "offcpu/blocked_sample.h"
#include "offcpu/idle_culprit.h"

#include <unistd.h>

#define WRITE_INTERVAL_NS UINT64_C(50000000)
#define WRITE_INTERVAL_NS_A_THREAD UINT64_C(1000000) /* so that idle threads cost no more than one busy one */
#define LONG_IDLE_NS INT64_C(20000000)               /* by then every wait has been seen */

typedef struct {
    Waiter waiter;
    WaitTracker *tracker;
    WaitTimeline *timeline; /* NULL for a thread that is not tracked */
    uint64_t written_ns;
    uint64_t turn; /* the last in which it was looked at */
    bool polled;
    int64_t stopped_ns;   /* by ptrace, since the last poll */
    TaskSchedule counted; /* when polled: the kernel's totals so far */
} Tracked;

struct WaitTracker {
    WaitTrackerOptions options;
    BlockedSampler sampler;
    Concurrency concurrency;
    uint64_t time_ns, counted_ns; /* of the latest news; and up to which the concurrency is counted */
    uint64_t looked_ns, written_ns;
    uint64_t turn;         /* with many threads, a turn takes several looks */
    const Waiter *culprit; /* of the threads that were blocked at the last look, or NULL */
    int64_t idle_ns;       /* that has yet to be charged */
    int moved;             /* threads, in this scan */
    int64_t busy_ns;       /* on a CPU or queued, since the last */
    bool polling, refused;
};

static void tracked_clear(void *item) {
    Tracked *tracked = item;
    g_clear_pointer(&tracked->timeline, wait_timeline_destroy);
}

static const StateKind tracked_kind = {sizeof(Tracked), tracked_clear};

static Tracked *find(Thread *thread) {
    Tracked *tracked = thread ? thread_state(thread, &tracked_kind) : NULL;
    return tracked && tracked->timeline ? tracked : NULL;
}

#define FOR_EACH_TRACKED(tracked, tracker)                                         \
    FOR_EACH_VALUE (Thread, tracked##_thread, (tracker)->options.program->threads) \
        for (Tracked *tracked = find(tracked##_thread); tracked; tracked = NULL)

static void write_note(void *context, const WaitNote *note, int64_t length_ns, const uint64_t *frames, size_t depth) {
    const Tracked *tracked = context;
    const WaitTracker *tracker = tracked->tracker;
    tracker->options.handle(
        tracker->options.context,
        &(WaitSample){tracked->waiter.thread, note, length_ns, tracked->written_ns, tracker->time_ns, frames, depth});
}

static void write_stuck(void *tracker, const StuckSocket *socket) {
    write_note(&(Tracked){.tracker = tracker}, &(WaitNote){WAIT_SOCKET, .stuck = (StuckSocket *)socket}, 0, NULL, 0);
}

static void advance(WaitTracker *tracker, uint64_t time_ns) {
    Concurrency *concurrency = &tracker->concurrency;
    tracker->time_ns = MAX(tracker->time_ns, time_ns);
    const int64_t elapsed_ns = tracker->counted_ns ? (int64_t)(tracker->time_ns - tracker->counted_ns) : 0;
    tracker->counted_ns = tracker->time_ns;
    if (concurrency->running > 1) concurrency->parallel_s += elapsed_ns * 1e-9;
    if (concurrency->running == 1) concurrency->serial_s += elapsed_ns * 1e-9;
    if (concurrency->running == 0) tracker->idle_ns += elapsed_ns;
}

static void charge_idleness(WaitTracker *tracker, const Waiter *culprit) {
    if (culprit && tracker->idle_ns > 0) wait_timeline_charge(find(culprit->thread)->timeline, tracker->idle_ns);
    tracker->idle_ns = MIN(tracker->idle_ns, 0);
}

static void set_running(Tracked *tracked, bool running) {
    WaitTracker *tracker = tracked->tracker;
    Thread *thread = tracked->waiter.thread;
    tracker->concurrency.running += running - thread->running;
    if (thread->running && !running) tracked->waiter.since_ns = tracker->time_ns;
    thread->running = running;
}

static Tracked *track(WaitTracker *tracker, Thread *thread, ThreadState state, uint64_t time_ns) {
    Tracked *tracked = thread_state(thread, &tracked_kind);
    *tracked = (Tracked){{thread, .since_ns = time_ns},
                         tracker,
                         wait_timeline_create(state, time_ns),
                         time_ns,
                         .counted = tracked->counted};
    thread->running = false;
    set_running(tracked, state != THREAD_BLOCKED);
    return tracked;
}

static void untrack(Tracked *tracked) {
    WaitTracker *tracker = tracked->tracker;
    if (tracker->culprit == &tracked->waiter) tracker->culprit = NULL;
    wait_timeline_caught_up(tracked->timeline);
    wait_timeline_write(tracked->timeline, tracker->time_ns, true, write_note, tracked);
    set_running(tracked, false);
    tracked_clear(tracked);
}

/* A thread that is ready to run may or may not have a CPU; if not, its next record shows the mistake. */
static ThreadState state_now(const Thread *thread) {
    TaskStatus status;
    if (!task_status(thread->process->pid, thread->tid, &status) || status.state == 'Z' || status.state == 'X')
        return THREAD_UNKNOWN;
    return status.state == 'R' ? THREAD_RUNNING : THREAD_BLOCKED;
}

static void adopt(WaitTracker *tracker, Thread *thread) {
    const ThreadState state = state_now(thread);
    const bool is_the_kernels = !space_version(thread->process->space); /* it has no mappings */
    if (thread->process->pid == getpid() || is_the_kernels || state == THREAD_UNKNOWN) return;
    Tracked *tracked = track(tracker, thread, state, now_ns());
    task_schedule(thread->process->pid, thread->tid, &tracked->counted);
}

WaitTracker *wait_tracker_create(const WaitTrackerOptions *options) {
    WaitTracker *tracker = g_new(WaitTracker, 1);
    *tracker = (WaitTracker){
        *options,
        {options->walker, options->roles, connections_create(options->stuck_sockets ? write_stuck : NULL, tracker)},
        .written_ns = now_ns(),
        .turn = 1};
    if (options->from_birth) return tracker;
    FOR_EACH_VALUE (Thread, thread, options->program->threads) adopt(tracker, thread);
    advance(tracker, now_ns());
    return tracker;
}

const Concurrency *wait_tracker_concurrency(const WaitTracker *tracker) {
    return &tracker->concurrency;
}

static void find_culprit(WaitTracker *tracker) {
    tracker->culprit = NULL;
    FOR_EACH_TRACKED(tracked, tracker)
    if (!tracked->waiter.thread->running)
        tracker->culprit = likelier_culprit(&tracked->waiter, tracker->culprit, false);
}

bool wait_tracker_finish(WaitTracker *tracker) {
    advance(tracker, now_ns());
    find_culprit(tracker);
    if (!tracker->concurrency.running) charge_idleness(tracker, tracker->culprit);
    FOR_EACH_TRACKED(tracked, tracker) untrack(tracked);
    connections_destroy(tracker->sampler.connections);
    const bool refused = tracker->refused;
    g_free(tracker);
    return refused;
}

void wait_tracker_sampled(Thread *thread, const uint64_t *frames, size_t depth, double stopped_s) {
    Tracked *tracked = find(thread);
    if (tracked) tracked->stopped_ns += llround(stopped_s * 1e9);
    if (tracked) wait_timeline_place(tracked->timeline, frames, depth);
}

static bool read_queue_total(Tracked *tracked) {
    const Thread *thread = tracked->waiter.thread;
    TaskSchedule schedule;
    if (!task_schedule(thread->process->pid, thread->tid, &schedule)) return false;
    wait_timeline_queue_total(tracked->timeline, llround(schedule.ready_s * 1e9), now_ns());
    return true;
}

static void follow_switch(WaitTracker *tracker, Tracked *tracked, const PerfRecord *record) {
    const ThreadState state = !record->context_switch.out        ? THREAD_RUNNING
                              : record->context_switch.preempted ? THREAD_QUEUED
                                                                 : THREAD_BLOCKED;
    if (!tracked || tracked->polled) return;
    if (!tracker->concurrency.running)
        charge_idleness(tracker, likelier_culprit(&tracked->waiter, tracker->culprit, true));
    wait_timeline_switch(tracked->timeline, state, record->time);
    set_running(tracked, state != THREAD_BLOCKED);
    tracker->concurrency.switches += record->context_switch.out;
    if (state == THREAD_BLOCKED) tracker->concurrency.blocked_at_s = record->time * 1e-9;
    if (!record->context_switch.out) tracked->waiter.thread->cpu = record->cpu;
}

/* What is owed to a process's stacks is handed over before an exec takes its mappings away. */
static void follow_exec(WaitTracker *tracker, const PerfRecord *record) {
    Thread *first = program_thread(tracker->options.program, record->name.pid, record->name.tid);
    const bool polled = find(first) && find(first)->polled;
    if (first->process->live_threads > 1) FOR_EACH_TRACKED(tracked, tracker)
    if (tracked->waiter.thread->process == first->process) untrack(tracked);
    if (find(first)) untrack(find(first));
    if (record->time || polled) track(tracker, first, THREAD_RUNNING, tracker->time_ns)->polled = polled;
}

void wait_tracker_follow(WaitTracker *tracker, const PerfRecord *record) {
    Program *program = tracker->options.program;
    const bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
    Thread *thread = program_find_thread(program, is_task ? record->task.tid : record->tid);
    Tracked *tracked = find(thread);
    if (record->time && !tracker->polling) advance(tracker, record->time);
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
        follow_switch(tracker, tracked, record);
    if (record->type == PERF_RECORD_COMM && record->name.by_exec) follow_exec(tracker, record);
    if (record->type == PERF_RECORD_FORK && !tracked && !tracker->polling && record->time &&
        find(program_find_thread(program, record->task.parent_tid)))
        wait_timeline_queue_total(track(tracker, thread, THREAD_QUEUED, record->time)->timeline, 0, 0);
    if (record->type == PERF_RECORD_EXIT && tracked) {
        if (!tracked->polled) read_queue_total(tracked); /* a first thread's is there until it is reaped */
        untrack(tracked);
    }
    if (record->type == PERF_RECORD_LOST && !tracker->polling)
        FOR_EACH_TRACKED(each, tracker) wait_timeline_switch(each->timeline, THREAD_UNKNOWN, record->time);
}

static void see(Tracked *tracked, const TaskCall *call, char state) {
    uint64_t time_ns;
    GBytes *wait = sample_blocked_thread(&tracked->tracker->sampler, tracked->waiter.thread, call, state, &time_ns);
    if (!wait) return;
    waiter_note(&tracked->waiter, g_bytes_get_data(wait, NULL));
    wait_timeline_see(tracked->timeline, wait, time_ns);
}

static void look_for_wait(Tracked *tracked) {
    const Thread *thread = tracked->waiter.thread;
    TaskCall call = {0};
    const bool readable = task_call(thread->process->pid, thread->tid, &call);
    if (call.running || (!readable && state_now(thread) != THREAD_BLOCKED)) return;
    tracked->tracker->refused |= !readable;
    see(tracked, &call, 0);
}

/* Records have been lost, and perhaps that of its end. */
static bool find_state_again(Tracked *tracked) {
    const ThreadState state = state_now(tracked->waiter.thread);
    if (state == THREAD_UNKNOWN) return false;
    wait_timeline_switch(tracked->timeline, state, now_ns());
    set_running(tracked, state != THREAD_BLOCKED);
    return true;
}

static void look_at(Tracked *tracked) {
    WaitTimeline *timeline = tracked->timeline;
    if (wait_timeline_state(timeline) == THREAD_UNKNOWN && !find_state_again(tracked)) {
        untrack(tracked);
        return;
    }
    const bool has_waited = wait_timeline_wants_look(timeline);
    wait_timeline_caught_up(timeline);
    if (has_waited && (wait_timeline_state(timeline) != THREAD_BLOCKED || wait_timeline_wants_look(timeline)))
        look_for_wait(tracked);
    /* A kernel may keep no such total. */
    if (wait_timeline_wants_queue_total(timeline) && !read_queue_total(tracked))
        wait_timeline_queue_total(timeline, 0, now_ns());
}

static void write_if_due(WaitTracker *tracker, uint64_t until_ns) {
    const uint64_t interval_ns =
        MAX(WRITE_INTERVAL_NS, g_hash_table_size(tracker->options.program->threads) * WRITE_INTERVAL_NS_A_THREAD);
    if (tracker->options.stuck_sockets) connections_watch(tracker->sampler.connections, tracker->options.program);
    if (until_ns < tracker->written_ns + interval_ns) return;
    tracker->written_ns = until_ns;
    FOR_EACH_TRACKED(tracked, tracker) {
        wait_timeline_write(tracked->timeline, until_ns, false, write_note, tracked);
        tracked->written_ns = until_ns;
    }
}

/* Timelines are written up to the look before: if the rings had overflowed by then, the kernel has since said so. */
void wait_tracker_look(WaitTracker *tracker, double most_s) {
    const uint64_t time_ns = now_ns(), end_ns = time_ns + (uint64_t)(most_s * 1e9);
    bool whole_turn = true;
    FOR_EACH_TRACKED(tracked, tracker) {
        if (tracked->turn == tracker->turn || !(whole_turn = whole_turn && now_ns() < end_ns)) continue;
        tracked->turn = tracker->turn;
        look_at(tracked);
    }
    tracker->turn += whole_turn;
    find_culprit(tracker);
    advance(tracker, tracker->looked_ns);
    if (tracker->idle_ns > LONG_IDLE_NS) charge_idleness(tracker, tracker->culprit);
    write_if_due(tracker, tracker->looked_ns);
    tracker->looked_ns = time_ns;
}

/* A thread that is new has been alive for at least as long as it has run and queued. One that was followed by the
 * scheduler's records starts afresh. */
static Tracked *track_by_polls(WaitTracker *tracker, Thread *thread, const ThreadPoll *poll) {
    Tracked *tracked = find(thread);
    if (tracked && tracked->polled) return tracked;
    const bool running = thread->running, known = tracked;
    const bool followed = tracked && tracker->concurrency.switches;
    if (tracked) untrack(tracked);
    const double age_s = known ? 0 : poll->schedule.running_s + poll->schedule.ready_s;
    tracked = track(tracker, thread, THREAD_RUNNING,
                    followed || !known ? (uint64_t)llround((poll->time_s - age_s) * 1e9) : tracked->written_ns);
    if (followed) tracked->counted = poll->schedule;
    tracked->polled = true;
    thread->running = running;
    return tracked;
}

void wait_tracker_polled(void *context, Thread *thread, const ThreadPoll *poll) {
    WaitTracker *tracker = context;
    tracker->polling = true;
    const bool is_new = !find(thread) || !find(thread)->polled;
    Tracked *tracked = track_by_polls(tracker, thread, poll);
    if ((poll->moved || is_new) && !thread->running) {
        tracker->refused |= !poll->call.pc && poll->status.state == 'S';
        tracked->waiter.since_ns = llround(poll->time_s * 1e9);
        see(tracked, &poll->call, poll->status.state);
    }
    const TaskSchedule before = tracked->counted, after = tracked->counted = poll->schedule;
    const ThreadGain gain = {llround((after.running_s - before.running_s) * 1e9),
                             llround((after.ready_s - before.ready_s) * 1e9),
                             !thread->running,
                             after.slices != before.slices,
                             after.slices - before.slices,
                             tracked->stopped_ns};
    wait_timeline_tally(tracked->timeline, gain, llround(poll->time_s * 1e9));
    tracker->concurrency.switches += after.slices - before.slices;
    tracker->moved += gain.running_ns > 0 || thread->running;
    tracker->busy_ns += gain.running_ns + gain.queued_ns + tracked->stopped_ns;
    tracked->stopped_ns = 0;
}

/* A scan finds the program blocked too often, since that is when cpuwhy gets a CPU. So while the threads take turns,
 * the idle time is what the kernel's totals leave over. Those lag while a thread runs, and are exact once it blocks. */
void wait_tracker_scanned(WaitTracker *tracker) {
    const uint64_t time_ns = now_ns();
    const int64_t elapsed_ns = tracker->counted_ns ? (int64_t)(time_ns - tracker->counted_ns) : 0,
                  idle_ns = tracker->idle_ns;
    tracker->concurrency.running = 0;
    FOR_EACH_TRACKED(tracked, tracker) tracker->concurrency.running += tracked->waiter.thread->running;
    advance(tracker, time_ns);
    if (tracker->moved <= 1) tracker->idle_ns = MAX(idle_ns + elapsed_ns - tracker->busy_ns, -LONG_IDLE_NS);
    tracker->moved = 0;
    tracker->busy_ns = 0;
    if (!tracker->concurrency.running) {
        find_culprit(tracker);
        charge_idleness(tracker, tracker->culprit);
    }
    write_if_due(tracker, time_ns);
}
