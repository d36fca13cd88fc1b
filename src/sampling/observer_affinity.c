#include "sampling/observer_affinity.h"

#include "process/thread_scan.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_SLICE_NS = 100000 };

typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
} SchedulingAttributes;

/* Kernels before 6.12 accept it, and ignore it. 0 is the usual slice. */
static void set_slice(pid_t pid, uint64_t slice_ns) {
    SchedulingAttributes attributes = {0};
    if (syscall(SYS_sched_getattr, pid, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime_ns = slice_ns;
    syscall(SYS_sched_setattr, pid, &attributes, 0);
}

static void move_to(ObserverAffinity *observer, const Cpus *cpus) {
    if (cpus_equal(cpus, &observer->chosen)) return;
    observer->chosen = *cpus;
    if (observer->helper) affinity_set(observer->helper, cpus);
    affinity_set(0, cpus);
}

void observer_init(ObserverAffinity *observer, pid_t helper) {
    affinity_get(0, &observer->allowed);
    observer->chosen = observer->allowed;
    observer->helper = helper;
    set_slice(0, SHORTEST_SLICE_NS);
    if (helper) set_slice(helper, SHORTEST_SLICE_NS);
}

void observer_deinit(ObserverAffinity *observer) {
    move_to(observer, &observer->allowed);
    set_slice(0, 0);
    if (observer->hurried) setpriority(PRIO_PROCESS, 0, observer->niceness);
}

void observer_avoid(ObserverAffinity *observer, const Program *program) {
    Cpus rest = observer->allowed;
    FOR_EACH_VALUE (const Thread, thread, program->threads)
        if (thread->running) cpus_remove(&rest, thread->cpu);
    move_to(observer, cpus_is_empty(&rest) ? &observer->allowed : &rest);
}

void observer_join(ObserverAffinity *observer, int cpu) {
    Cpus only = {0};
    cpus_add(&only, cpu);
    if (cpus_has(&observer->allowed, cpu)) move_to(observer, &only);
}

void observer_join_any(ObserverAffinity *observer, const Program *program) {
    int cpu = -1, count = 0;
    FOR_EACH_VALUE (Thread, thread, program->threads)
        if (thread_poll(thread)->moved && !g_random_int_range(0, ++count)) cpu = thread->cpu;
    if (count) observer_join(observer, cpu);
}

void observer_hurry(ObserverAffinity *observer) {
    if (observer->hurried) return;
    observer->hurried = true;
    observer->niceness = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    if (observer->helper) setpriority(PRIO_PROCESS, observer->helper, PRIO_MIN);
}
