#include "sampling/ptrace_sampler.h"

#include "linux/clock.h"
#include "linux/memory.h"
#include "linux/sysroot.h"
#include "sampling/short_io_repair.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define QUEUED_S 0.0003
#define YOUNG_S 0.004    /* a new process may be about to exec, or to be traced by its own parent */
#define MAX_WEIGHT_S 1.0 /* more than this says that the thread was being left alone */

struct PtraceSampler {
    pid_t own_child;
    pid_t pid, tid; /* of the one thread that is seized: completing its write may need any other to read */
    unsigned waits;
    const char *obstacle;
    size_t stack_bytes;
    ThreadExtras extras;
    uint8_t stack[DEEP_STACK_BYTES];
};

PtraceSampler *ptrace_sampler_create(pid_t own_child, size_t stack_bytes) {
    PtraceSampler *sampler = g_new0(PtraceSampler, 1);
    sampler->own_child = own_child;
    sampler->stack_bytes = stack_bytes;
    return sampler;
}

void ptrace_sampler_destroy(PtraceSampler *sampler) {
    g_free(sampler);
}

const char *ptrace_sampler_obstacle(const PtraceSampler *sampler) {
    return sampler->obstacle;
}

static void inspect_image(Process *process, pid_t tid) {
    g_autoptr(GArray) mappings = maps_read(tid);
    process->sanitized = process->narrow = false;
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        space_map(process->space, mapping);
        Module *module = mapping->inode ? space_code(process->space, mapping->start).module : NULL;
        process->sanitized |= module && module_is_sanitized(module);
        process->narrow = mapping->start <= UINT32_MAX; /* the highest mapping decides */
    }
    process->mapped_s = now_s();
}

void ptrace_sampler_notice_exec(Program *program, Thread *thread) {
    Process *process = thread->process;
    g_autofree char *path = sysroot_read_link("/proc/%d/exe", thread->tid);
    const char *executable = g_intern_string(path);
    if (!executable || executable == process->executable) return;
    program_note_exec(program, process->pid);
    process->executable = executable;
    inspect_image(process, thread->tid);
}

static const char *reason_to_leave_alone(Program *program, Thread *thread) {
    ptrace_sampler_notice_exec(program, thread);
    if (thread->process->sanitized) return "a sanitized program fails under ptrace";
    if (thread->process->narrow) return "it is a 32-bit program";
    return transfers_forbid_stop(thread) ? "a stop could cut short its large reads or writes" : NULL;
}

static void seize(PtraceSampler *sampler, Program *program, Thread *thread) {
    const char *reason = reason_to_leave_alone(program, thread);
    TaskStatus status;
    /* The thread may have blocked since the last look, and a stop makes some waits return early. */
    if (!task_status(thread->process->pid, thread->tid, &status) || status.state != 'R') return;
    thread->cpu = status.cpu;
    if (!reason && ptrace(PTRACE_SEIZE, thread->tid, 0, PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD) == 0) {
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        sampler->pid = thread->process->pid;
        sampler->tid = thread->tid;
        return;
    }
    if (!reason && errno == EPERM) reason = "ptrace is refused for it, or a debugger holds it";
    if (reason) sampler->obstacle = reason;
    thread->stopped_at_s = thread->last.running_s;
}

static double unsampled_s(const Thread *thread) {
    return thread->last.running_s - MAX(thread->stopped_at_s, thread->first.running_s);
}

void ptrace_sampler_interrupt(PtraceSampler *sampler, Program *program) {
    if (sampler->tid) return;
    Thread *most_due = NULL;
    FOR_EACH_VALUE (Thread, thread, program->threads)
        if (thread->running && thread->last.running_s >= YOUNG_S &&
            (!most_due || unsampled_s(thread) > unsampled_s(most_due)))
            most_due = thread;
    if (most_due) seize(sampler, program, most_due);
}

static bool read_sample(PtraceSampler *sampler, Thread *thread, Sample *sample) {
    *sample = (Sample){.pid = thread->process->pid,
                       .tid = thread->tid,
                       .cpu = thread->cpu,
                       .time_s = now_s(),
                       .extras = &sampler->extras,
                       .stack = sampler->stack};
    if (!thread_read(thread->tid, &sample->registers, &sampler->extras)) return false;
    const uint64_t stack_pointer = sample->registers.general[register_roles.stack_pointer];
    sample->stack_bytes = memory_read(thread->tid, stack_pointer, sampler->stack, sampler->stack_bytes);
    const bool in_kernel = sampler->extras.call_number >= 0 || registers_show_fault(&sample->registers);
    sample->kind = in_kernel ? SAMPLE_KERNEL : SAMPLE_USER;
    const double ready_before_s = thread->last.ready_s;
    task_schedule(sample->pid, thread->tid, &thread->last); /* exact only while the thread is off its CPU */
    /* A thread that had to queue was stopped where it lost its CPU, and that is too often on its way out of the kernel.
     * Such a sample stands for no time. */
    if (in_kernel && thread->last.ready_s - ready_before_s > QUEUED_S) return true;
    sample->unbroken = thread->stopped_at_s > 0 && unsampled_s(thread) < MAX_WEIGHT_S;
    sample->seconds = fmin(unsampled_s(thread), MAX_WEIGHT_S);
    thread->stopped_at_s = thread->last.running_s;
    return true;
}

/* `stop` is the signal, with the ptrace event above it. A signal that was on its way is handed back. */
static void release(PtraceSampler *sampler, Thread *thread, int stop, SampleHandler handle, void *context) {
    Sample sample;
    const bool ours = stop == (SIGTRAP | PTRACE_EVENT_STOP << 8);
    const bool sampled = ours && read_sample(sampler, thread, &sample);
    int pending = stop >> 8 ? 0 : stop;
    if (sampled && sampler->extras.call_number >= 0) {
        if (sampler->extras.call_result == -EINTR) thread_restart_call(thread->tid);
        pending = transfers_complete(thread, &sample.registers, &sampler->extras);
    }
    ptrace(PTRACE_DETACH, thread->tid, 0, pending);
    if (sampled && (sample.seconds > 0 || sample.kind == SAMPLE_KERNEL)) handle(context, &sample);
}

/* The event is only peeked at: the kernel then keeps a pending signal for the thread even if cpuwhy is killed. */
static bool has_event(pid_t tid, siginfo_t *event, bool *gone) {
    *event = (siginfo_t){0};
    *gone = waitid(P_PID, tid, event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0;
    return event->si_pid != 0;
}

/* Returns whether the thread is off cpuwhy's hands. */
static bool settle(PtraceSampler *sampler, Program *program, SampleHandler handle, void *context) {
    siginfo_t event;
    bool gone;
    if (!has_event(sampler->tid, &event, &gone)) {
        /* A thread that execs takes its leader's id: the seized one may have moved there, or been replaced. */
        if (gone && sampler->tid == sampler->pid) return true;
        if (gone) sampler->tid = sampler->pid;
        return (gone || sampler->waits++ % 64 == 63) && !task_is_traced_by_us(sampler->tid);
    }
    if (event.si_code == CLD_TRAPPED)
        release(sampler, program_thread(program, sampler->pid, sampler->tid), event.si_status, handle, context);
    else if (event.si_code != CLD_STOPPED && sampler->tid != sampler->own_child)
        waitpid(sampler->tid, NULL, __WALL | WNOHANG); /* its parent hears of its end only after its tracer */
    return true;
}

bool ptrace_sampler_collect(PtraceSampler *sampler, Program *program, SampleHandler handle, void *context) {
    if (sampler->tid && settle(sampler, program, handle, context)) sampler->tid = 0;
    return ptrace_sampler_holds(sampler);
}

bool ptrace_sampler_holds(const PtraceSampler *sampler) {
    return sampler->tid != 0;
}
