#include "profile/aggregate_wait.h"

#include <string.h>

enum { MOST_THREADS = 4096 };
enum { FEWEST_LOCK_CALLS = 4 }; /* starting and joining a thread make one or two */

static ActivityKind activity_for(WaitKind kind) {
    switch (kind) {
    case WAIT_SLEEP: return ACTIVITY_SLEEPING;
    case WAIT_LOCK: return ACTIVITY_LOCKED_OUT;
    case WAIT_DISK: return ACTIVITY_ON_DISK;
    case WAIT_PIPE: return ACTIVITY_ON_PIPE;
    case WAIT_SOCKET: return ACTIVITY_ON_SOCKET;
    case WAIT_CONDITION:
    case WAIT_IDLE: return ACTIVITY_ON_THREAD;
    case WAIT_CHILD: return ACTIVITY_ON_CHILD;
    case WAIT_TERMINAL: return ACTIVITY_ON_TERMINAL;
    case WAIT_EVENTS: return ACTIVITY_ON_EVENTS;
    case WAIT_STOPPED: return ACTIVITY_STOPPED;
    default: return ACTIVITY_ON_OTHER;
    }
}

static gboolean is_minor(void *id G_GNUC_UNUSED, void *use, void *aggregator) {
    return ((const ThreadUse *)use)->cpu_s <= 2 * ((const Aggregator *)aggregator)->running_s / MOST_THREADS;
}

static ThreadUse *use_of(Aggregator *aggregator, const Thread *thread) {
    ThreadUse *use = g_hash_table_lookup(aggregator->threads, GINT_TO_POINTER(thread->tid));
    if (!use && g_hash_table_size(aggregator->threads) >= MOST_THREADS)
        g_hash_table_foreach_remove(aggregator->threads, is_minor, aggregator);
    if (!use)
        g_hash_table_insert(aggregator->threads, GINT_TO_POINTER(thread->tid), use = schema_create(&thread_use_schema));
    use->process = thread->process->pid;
    use->id = thread->tid;
    if (*thread->name && g_strcmp0(use->name, thread->name) != 0) g_free(use->name), use->name = g_strdup(thread->name);
    return use;
}

static double count_of(const WaitNote *note) {
    return note->count == UNKNOWN ? note->least_count : note->count;
}

/* Waits that cost nothing still tell where work is handed out, and where replies are awaited. */
static void note_purpose(const Thread *thread, Stack *stack, const WaitNote *note, double seconds) {
    const Process *process = thread->process;
    const bool is_first = !program_find_process(process->program, process->parent);
    const bool joins = note->kind == WAIT_CHILD || note->kind == WAIT_CONDITION;
    if (joins && is_first && thread->tid == process->pid) stack->joining_s += seconds;
    if ((note->kind != WAIT_SOCKET && note->kind != WAIT_PIPE) || note->for_work || !note->call ||
        strstr(note->call, "write") || strstr(note->call, "send"))
        return;
    stack->replies += count_of(note);
    stack->reply_s += seconds;
    stack->receiver = thread->tid;
    stack->by_main = is_first && thread->tid == process->pid;
    stack->from_server = note->state != NULL;
}

/* A thread that contends for a lock is woken and put back to sleep so often that its time in the run queue is the
 * lock's doing too. One that is merely preempted while it takes a free lock is not. */
void aggregate_wait(Aggregator *aggregator, const Thread *thread, Stack *stack, const WaitNote *note, double seconds,
                    double from_s, double to_s) {
    aggregator->lock_calls += note->kind == WAIT_LOCK;
    const bool queued_for_lock = note->kind == WAIT_RUN_QUEUE && aggregator->lock_calls >= FEWEST_LOCK_CALLS && stack &&
                                 stack->roles & ROLE_LOCK;
    const double ready_s = note->kind == WAIT_RUN_QUEUE && !queued_for_lock ? seconds : 0,
                 idle_s = note->idle_ns * 1e-9;
    ThreadUse *use = use_of(aggregator, thread);
    use->cpu_s += note->running_ns * 1e-9;
    use->ready_s += ready_s;
    aggregator->running_s += note->running_ns * 1e-9;
    aggregator->ready_s += ready_s;
    aggregator->serves |= note->for_work;
    buckets_spread(&aggregator->cpu_timeline, from_s - aggregator->start_s, to_s - aggregator->start_s,
                   note->running_ns * 1e-9);
    const bool for_lock = (note->kind == WAIT_LOCK || queued_for_lock) && !(stack && stack->roles & ROLE_RUNTIME);
    if (stack) note_purpose(thread, stack, note, seconds);
    if (!stack || !(idle_s > 0 || for_lock || note->delayed_acks)) return;
    Activity *activity = aggregator_activity(aggregator, for_lock ? ACTIVITY_LOCKED_OUT : activity_for(note->kind),
                                             g_intern_string(queued_for_lock ? "futex" : note->call),
                                             g_intern_string(note->target), stack);
    const double beside_s = for_lock ? fmax(seconds - idle_s, 0) : 0;
    activity_add(aggregator, activity, thread->tid, from_s, to_s, idle_s + beside_s);
    activity->for_work |= note->for_work;
    activity->beside_s += beside_s;
    activity->waits += count_of(note);
    activity->delayed_acks += note->delayed_acks;
    aggregator->idle_s += idle_s;
}
