#include "profile/aggregate_wait.h"

enum { MOST_THREADS = 4096 };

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

/* A thread that contends for a lock is woken and put back to sleep so often that its time in the run queue is the
 * lock's doing too. */
void aggregate_wait(Aggregator *aggregator, const Thread *thread, Stack *stack, const WaitNote *note, double seconds,
                    double from_s, double to_s) {
    const bool queued_for_lock = note->kind == WAIT_RUN_QUEUE && stack && stack->roles & ROLE_LOCK;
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
    const bool for_lock = note->kind == WAIT_LOCK || queued_for_lock;
    if (!stack || !(idle_s > 0 || for_lock)) return;
    Activity *activity = aggregator_activity(aggregator, for_lock ? ACTIVITY_LOCKED_OUT : activity_for(note->kind),
                                             g_intern_string(queued_for_lock ? "futex" : note->call),
                                             g_intern_string(note->target), stack);
    const double beside_s = for_lock ? fmax(seconds - idle_s, 0) : 0;
    activity_add(aggregator, activity, thread->tid, from_s, to_s, idle_s + beside_s);
    activity->for_work |= note->for_work;
    activity->beside_s += beside_s;
    activity->waits += note->count == UNKNOWN ? NAN : note->count;
    aggregator->idle_s += idle_s;
}
