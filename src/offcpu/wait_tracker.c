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
    WaitWatch *watch;
    pid_t pid, tid;
    WaitBook *book;
    bool gone;            /* from /proc, at the last look */
    uint64_t turn;        /* the last in which it was looked at */
    TaskSchedule counted; /* without perf events: the kernel's totals so far */
} Watched;

struct WaitWatch {
    Transcript *transcript;
    guint event;
    GHashTable *threads; /* Watched, by id */
    Connections *connections;
    uint64_t looked_ns, written_ns;
    uint64_t turn, look_end_ns; /* with many threads, a turn takes several looks */
    bool looked_at_any;
    bool refused; /* some thread's call could not be read */
};

static void write_note(void *context, const WaitNote *note, int64_t length_ns, const uint64_t *frames, size_t depth) {
    const Watched *watched = context;
    Transcript *transcript = watched->watch->transcript;
    uint64_t chain[1 + CHAIN_MOST_WORDS] = {PERF_CONTEXT_USER};
    if (depth) memcpy(chain + 1, frames, depth * sizeof *frames);
    g_autofree char *text = wait_note_to_text(note);
    const PerfSample sample = {.ip = chain[1],
                               .period = length_ns,
                               .chain = {(const uint8_t *)chain, depth ? 1 + depth : 0},
                               .raw = {(const uint8_t *)text, strlen(text)}};
    const PerfRecord record = {PERF_RECORD_SAMPLE,  PERF_RECORD_MISC_USER,       .pid = watched->pid,
                               .tid = watched->tid, .time = transcript->time_ns, .sample = sample};
    transcript_add_sample(transcript, watched->watch->event, &record);
}

static void write_stuck(void *watch, const StuckSocket *socket) {
    Watched owner = {watch, socket->process, socket->process};
    write_note(&owner, &(WaitNote){WAIT_SOCKET, .stuck = (StuckSocket *)socket}, 0, NULL, 0);
}

static void watched_close(void *item) {
    Watched *watched = item;
    wait_book_write(watched->book, watched->watch->transcript->time_ns, true, write_note, watched);
    wait_book_destroy(watched->book);
    g_free(watched);
}

/* perf's own event of this name is BPF's output, whose raw data newer versions would try to read. */
WaitWatch *wait_watch_create(Transcript *transcript) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
                                   .exclude_kernel = true};
    perf_rings_shape(&attr);
    WaitWatch *watch = g_new(WaitWatch, 1);
    *watch = (WaitWatch){transcript,
                         perf_writer_add_event(transcript->writer, &attr, PERF_OFF_CPU_EVENT),
                         g_hash_table_new_full(NULL, NULL, NULL, watched_close),
                         connections_create(write_stuck, watch),
                         .written_ns = now_ns(),
                         .turn = 1};
    return watch;
}

void wait_watch_finish(WaitWatch *watch, GPtrArray *warnings) {
    FOR_EACH_VALUE (Watched, watched, watch->threads) wait_book_caught_up(watched->book);
    g_hash_table_unref(watch->threads);
    connections_destroy(watch->connections);
    if (watch->refused)
        texts_add(warnings, "Some waits have no kind or stack: reading a thread's call needs the right to trace it "
                            "(kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE).");
    g_free(watch);
}

static Watched *find(const WaitWatch *watch, pid_t tid) {
    return g_hash_table_lookup(watch->threads, GINT_TO_POINTER(tid));
}

static Watched *add(WaitWatch *watch, pid_t pid, pid_t tid, ThreadState state, uint64_t time_ns) {
    const Watched watched = {watch, pid, tid, wait_book_create(state, time_ns)};
    g_hash_table_insert(watch->threads, GINT_TO_POINTER(tid), g_memdup2(&watched, sizeof watched));
    return find(watch, tid);
}

/* A thread that is ready to run may or may not have a CPU; if not, its next record shows the mistake. */
static ThreadState state_now(pid_t pid, pid_t tid) {
    TaskStatus status;
    if (!task_status(pid, tid, &status) || status.state == 'Z' || status.state == 'X') return THREAD_UNKNOWN;
    return status.state == 'R' ? THREAD_RUNNING : THREAD_BLOCKED;
}

void wait_watch_adopt(WaitWatch *watch, const Thread *thread) {
    const pid_t pid = thread->process->pid;
    const ThreadState state = state_now(pid, thread->tid);
    const bool is_the_kernels = !thread->process->transcribed; /* it has no mappings */
    if (pid == getpid() || is_the_kernels || state == THREAD_UNKNOWN) return;
    task_schedule(pid, thread->tid, &add(watch, pid, thread->tid, state, now_ns())->counted);
}

void wait_watch_sampled(WaitWatch *watch, pid_t tid, const Chain *chain) {
    const Watched *watched = find(watch, tid);
    if (watched) wait_book_place(watched->book, chain->words + chain->user, chain->count - chain->user);
}

static bool read_queue_total(Watched *watched) {
    TaskSchedule schedule;
    if (!task_schedule(watched->pid, watched->tid, &schedule)) return false;
    wait_book_queue_total(watched->book, llround(schedule.ready_s * 1e9), now_ns());
    return true;
}

static gboolean is_of_process(void *tid G_GNUC_UNUSED, void *watched, void *pid) {
    return ((Watched *)watched)->pid == GPOINTER_TO_INT(pid);
}

/* Whichever thread made the exec has the leader's id from now on, and is the only one. */
void wait_watch_before_exec(WaitWatch *watch, pid_t pid) {
    const Watched *leader = find(watch, pid);
    const TaskSchedule counted = leader ? leader->counted : (TaskSchedule){0};
    g_hash_table_foreach_remove(watch->threads, is_of_process, GINT_TO_POINTER(pid));
    add(watch, pid, pid, THREAD_RUNNING, watch->transcript->time_ns)->counted = counted;
}

static void follow_switch(const Watched *watched, const PerfRecord *record) {
    const ThreadState state = !record->context_switch.out        ? THREAD_RUNNING
                              : record->context_switch.preempted ? THREAD_QUEUED
                                                                 : THREAD_BLOCKED;
    if (watched) wait_book_switch(watched->book, state, record->time);
}

static void follow_fork(WaitWatch *watch, const PerfRecord *record) {
    if (!find(watch, record->task.parent_tid)) return;
    wait_book_queue_total(add(watch, record->task.pid, record->task.tid, THREAD_QUEUED, record->time)->book, 0, 0);
}

static void follow_exit(WaitWatch *watch, pid_t tid) {
    Watched *watched = find(watch, tid);
    if (watched) read_queue_total(watched); /* a leader's is there until it is reaped */
    g_hash_table_remove(watch->threads, GINT_TO_POINTER(tid));
}

void wait_watch_follow(WaitWatch *watch, const PerfRecord *record) {
    watch->transcript->time_ns = MAX(watch->transcript->time_ns, record->time);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE: follow_switch(find(watch, record->tid), record); break;
    case PERF_RECORD_FORK: follow_fork(watch, record); break;
    case PERF_RECORD_EXIT: follow_exit(watch, record->task.tid); break;
    case PERF_RECORD_COMM:
        if (record->name.by_exec) wait_watch_before_exec(watch, record->name.pid);
        break;
    case PERF_RECORD_LOST:
        FOR_EACH_VALUE (Watched, watched, watch->threads) wait_book_switch(watched->book, THREAD_UNKNOWN, record->time);
        break;
    default: break;
    }
}

static void see(Watched *watched, Thread *thread, const TaskCall *call, char state) {
    uint64_t time_ns;
    GBytes *wait = sight_wait(watched->watch->transcript, watched->watch->connections, thread, call, state, &time_ns);
    if (wait) wait_book_see(watched->book, wait, time_ns);
}

static void look_for_wait(WaitWatch *watch, Watched *watched) {
    if (watched->turn == watch->turn || now_ns() > watch->look_end_ns) return;
    watched->turn = watch->turn;
    watch->looked_at_any = true;
    TaskCall call = {0};
    const bool readable = task_call(watched->pid, watched->tid, &call);
    if (call.running || (!readable && state_now(watched->pid, watched->tid) != THREAD_BLOCKED)) return;
    watch->refused |= !readable;
    see(watched, program_thread(&watch->transcript->ledger.program, watched->pid, watched->tid), &call, 0);
}

/* Returns whether the thread is to be dropped: it had gone at the last look, and no record of its end has come. */
static gboolean look_at(void *tid G_GNUC_UNUSED, void *item, void *watch) {
    Watched *watched = item;
    if (watched->gone) return true;
    if (wait_book_state(watched->book) == THREAD_UNKNOWN) {
        wait_book_switch(watched->book, state_now(watched->pid, watched->tid), now_ns());
        watched->gone = wait_book_state(watched->book) == THREAD_UNKNOWN;
    }
    const bool has_waited = wait_book_wants_look(watched->book);
    wait_book_caught_up(watched->book);
    if (has_waited && (wait_book_state(watched->book) != THREAD_BLOCKED || wait_book_wants_look(watched->book)))
        look_for_wait(watch, watched);
    /* A kernel may keep no such total. */
    if (wait_book_wants_queue_total(watched->book) && !read_queue_total(watched))
        wait_book_queue_total(watched->book, 0, now_ns());
    return false;
}

static void write_if_due(WaitWatch *watch, uint64_t until_ns) {
    const uint64_t interval_ns = MAX(WRITE_INTERVAL_NS, g_hash_table_size(watch->threads) * WRITE_INTERVAL_NS_A_THREAD);
    if (until_ns < watch->written_ns + interval_ns) return;
    watch->written_ns = until_ns;
    watch->transcript->time_ns = MAX(watch->transcript->time_ns, until_ns);
    FOR_EACH_VALUE (Watched, watched, watch->threads)
        wait_book_write(watched->book, until_ns, false, write_note, watched);
}

/* Books are written up to the look before: if the rings had overflowed by then, the kernel has since said so. The
 * interval varies so as not to keep step with the program's own timers. */
double wait_watch_look(WaitWatch *watch) {
    const double spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t time_ns = now_ns();
    watch->look_end_ns = time_ns + LONGEST_LOOK_NS;
    g_hash_table_foreach_remove(watch->threads, look_at, watch);
    watch->turn += now_ns() <= watch->look_end_ns || !watch->looked_at_any;
    watch->looked_at_any = false;
    write_if_due(watch, watch->looked_ns);
    watch->looked_ns = time_ns;
    const double cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s;
    connections_watch(watch->connections, &watch->transcript->ledger.program);
    return CLAMP(cost_s / LOOK_COST_SHARE, LOOK_INTERVAL_S, LONGEST_PAUSE_S) * g_random_double_range(0.5, 1.5);
}

/* A thread that is new has been alive for at least as long as it has run and queued. */
static Watched *find_or_add(WaitWatch *watch, const Thread *thread) {
    const uint64_t age_ns = llround((thread->last.running_s + thread->last.ready_s) * 1e9);
    return find(watch, thread->tid) ?: add(watch, thread->process->pid, thread->tid, THREAD_RUNNING, now_ns() - age_ns);
}

void wait_watch_blocked(void *context, Thread *thread, const TaskCall *call, char state) {
    WaitWatch *watch = context;
    watch->refused |= !call->pc && state == 'S';
    see(find_or_add(watch, thread), thread, call, state);
}

static gboolean tally(void *tid, void *item, void *called_s) {
    Watched *watched = item;
    const Thread *thread = g_hash_table_lookup(watched->watch->transcript->ledger.program.threads, tid);
    if (!thread || thread->seen_s < *(double *)called_s || !thread->scheduled) return true;
    const TaskSchedule before = watched->counted, after = watched->counted = thread->last;
    const ThreadGain gain = {llround((after.running_s - before.running_s) * 1e9),
                             llround((after.ready_s - before.ready_s) * 1e9), !thread->running,
                             after.slices != before.slices};
    wait_book_tally(watched->book, gain, llround(thread->seen_s * 1e9));
    return false;
}

void wait_watch_tally(WaitWatch *watch, double called_s) {
    Program *program = &watch->transcript->ledger.program;
    FOR_EACH_VALUE (const Thread, thread, program->threads)
        if (thread->running) find_or_add(watch, thread);
    g_hash_table_foreach_remove(watch->threads, tally, &called_s);
    write_if_due(watch, watch->transcript->time_ns);
    connections_watch(watch->connections, program);
}
