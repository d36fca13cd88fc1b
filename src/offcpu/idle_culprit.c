#include "offcpu/idle_culprit.h"

#define BYSTANDER_NS UINT64_C(50000000) /* a thread that has been blocked for this much longer has no part in it */

typedef enum { FOR_NOTHING, FOR_CHILD, FOR_EACH_OTHER, FOR_OUTSIDE, FOR_DISK } Purpose;

void waiter_note(Waiter *waiter, const Wait *wait) {
    static const char *const passive[] = {"pause", "rt_sigsuspend", "rt_sigtimedwait", NULL};
    waiter->kind = wait->kind;
    waiter->passive = wait->for_work || (wait->call && g_strv_contains(passive, wait->call));
}

static Purpose purpose_of(const Waiter *waiter) {
    const bool several_processes = g_hash_table_size(waiter->thread->process->program->processes) > 1;
    switch (waiter->kind) {
    case WAIT_IDLE: return FOR_NOTHING;
    case WAIT_CHILD: return FOR_CHILD;
    case WAIT_LOCK:
    case WAIT_CONDITION: return FOR_EACH_OTHER;
    case WAIT_PIPE:
    case WAIT_EVENTS: return several_processes || waiter->passive ? FOR_EACH_OTHER : FOR_OUTSIDE;
    case WAIT_DISK: return FOR_DISK;
    default: return waiter->passive ? FOR_EACH_OTHER : FOR_OUTSIDE;
    }
}

/* Among equals it is a main thread, above all the first process's, unless that is a bystander. A thread that sleeps and
 * wakes beside it is a timer. */
static int rank_of(const Waiter *waiter, const Waiter *other) {
    const bool is_main = waiter->thread->tid == waiter->thread->process->pid;
    const bool stands_by = waiter->since_ns + BYSTANDER_NS < other->since_ns && other->kind != WAIT_SLEEP;
    const Process *process = waiter->thread->process;
    return 3 * (int)purpose_of(waiter) +
           (is_main && !stands_by ? program_find_process(process->program, process->parent) ? 1 : 2 : 0);
}

const Waiter *likelier_culprit(const Waiter *first, const Waiter *second, bool first_woke) {
    if (!first || !second) return first ?: second;
    const int lead = rank_of(first, second) - rank_of(second, first);
    return lead > 0 || (lead == 0 && (first_woke || first->since_ns >= second->since_ns)) ? first : second;
}
