#include "offcpu/wait_attribution.h"

#include "linux/clock.h"
#include "linux/memory.h"
#include "process/syscall_decode.h"
#include "process/thread_scan.h"

#define CONTENDING_S 0.025

static Activity *wait_of(Aggregator *aggregator, Thread *thread, const TaskCall *call, char state) {
    if (!call->pc) /* it may not be read */
        return aggregator->focus ? NULL
                                 : aggregator_activity(aggregator,
                                                       state == 'T'   ? ACTIVITY_STOPPED
                                                       : state == 'D' ? ACTIVITY_ON_DISK
                                                                      : ACTIVITY_ON_OTHER,
                                                       NULL, NULL, NULL);
    Process *process = thread->process;
    const Registers registers = call_registers(call);
    uint8_t bytes[DEEP_STACK_BYTES];
    const size_t count =
        memory_read(thread->tid, call->stack_pointer, bytes, aggregator->focus ? sizeof bytes : SAMPLED_STACK_BYTES);
    if (!space_mapping(process->space, call->pc)) process_refresh(process, thread->tid, 0.002);
    Stack *stack = aggregator_stack(aggregator, thread, &registers, bytes, count, NULL, 0);
    if (!stack) return NULL;
    if (state == 'T') return aggregator_activity(aggregator, ACTIVITY_STOPPED, NULL, NULL, stack);
    if (!call_is_native(call))
        return aggregator_activity(aggregator, state == 'D' ? ACTIVITY_ON_DISK : ACTIVITY_ON_OTHER, NULL, NULL, stack);
    const Call described = call_describe(thread, call->number, call->arguments, stack->roles);
    if (described.for_child) return NULL;
    return aggregator_activity(aggregator, described.for_lock ? ACTIVITY_LOCKED_OUT : described.wait, described.name,
                               described.target, stack);
}

static void note_wait(void *aggregator, Thread *thread, const TaskCall *call, char state) {
    thread->wait = wait_of(aggregator, thread, call, state);
}

/* When nothing runs, the thread to blame is the one waiting for the outside world: the others wait for it. Among equals
 * it is a main thread, and then the last to have run. */
static double blame_rank(const Thread *thread, bool several_processes) {
    const ActivityKind kind = thread->wait->kind;
    const bool on_each_other = kind == ACTIVITY_LOCKED_OUT || kind == ACTIVITY_ON_THREAD ||
                               (several_processes && (kind == ACTIVITY_ON_PIPE || kind == ACTIVITY_ON_EVENTS));
    return (on_each_other ? 0 : 4) + 2 * (thread->tid == thread->process->pid) - 1 / (1 + thread->blocked_s);
}

static void blame_idle_time(Watch *watch, Aggregator *aggregator, double now, double seconds) {
    const bool several_processes = g_hash_table_size(aggregator->program.processes) > 1;
    const Thread *culprit = NULL;
    FOR_EACH_VALUE (const Thread, thread, aggregator->program.threads)
        if (thread->wait &&
            (!culprit || blame_rank(thread, several_processes) > blame_rank(culprit, several_processes)))
            culprit = thread;
    if (!culprit) return;
    activity_add(aggregator, culprit->wait, culprit->tid, now, seconds);
    watch->blocked_s += seconds;
}

/* A thread that contends for a lock is woken and put back to sleep so often that a look seldom finds it asleep. So all
 * its time off the CPU counts, for as long as it is seen to wait now and then. The kernel updates a running thread's
 * time only at its tick, which the balance evens out. */
static bool contends(Thread *thread, double now, double seconds) {
    const bool locked_out = thread->wait && thread->wait->kind == ACTIVITY_LOCKED_OUT;
    if (locked_out) thread->lock = thread->wait, thread->lock_seen_s = now;
    if (!locked_out && (!thread->running || now - thread->lock_seen_s > CONTENDING_S)) thread->lock = NULL;
    thread->locked_out_s = thread->lock ? thread->locked_out_s + seconds - thread->gained.running_s : 0;
    if (thread->lock) thread->first.ready_s += thread->gained.ready_s;
    return thread->lock;
}

/* It costs time only if there was a CPU for it. */
static void blame_locks(Watch *watch, Aggregator *aggregator, double now, double seconds) {
    int others = 0;
    double owed_s = 0;
    FOR_EACH_VALUE (Thread, thread, aggregator->program.threads) {
        const bool contending = contends(thread, now, seconds);
        watch->locked_out += contending && !thread->running;
        others += !contending && thread->running;
        owed_s += fmax(thread->locked_out_s, 0);
    }
    const double part = fmin(ratio((watch->cpus - MAX(others, 1)) * seconds, owed_s), 1);
    FOR_EACH_VALUE (Thread, thread, aggregator->program.threads) {
        if (thread->locked_out_s <= 0) continue;
        if (part > 0) activity_add(aggregator, thread->lock, thread->tid, now, part * thread->locked_out_s);
        thread->locked_out_s = 0;
    }
    watch->blocked_s += fmax(part, 0) * owed_s;
}

void watch_look(Watch *watch, Aggregator *aggregator) {
    const double now = now_s(), seconds = now - watch->looked_s;
    watch->looked_s = now;
    thread_scan(&aggregator->program, now, note_wait, aggregator);
    watch->running = watch->locked_out = 0;
    FOR_EACH_VALUE (const Thread, thread, aggregator->program.threads) watch->running += thread->running;
    aggregator->serial = watch->running == 1;
    if (watch->running == 1) watch->serial_s += seconds;
    if (watch->running > 1) watch->parallel_s += seconds;
    if (watch->running == 0)
        blame_idle_time(watch, aggregator, now, seconds);
    else
        blame_locks(watch, aggregator, now, seconds);
}

void watch_begin(Watch *watch, Aggregator *aggregator, bool from_birth) {
    watch->looked_s = now_s();
    if (from_birth) return;
    thread_scan(&aggregator->program, watch->looked_s, note_wait, aggregator);
    FOR_EACH_VALUE (Thread, thread, aggregator->program.threads) thread->first = thread->last;
}
