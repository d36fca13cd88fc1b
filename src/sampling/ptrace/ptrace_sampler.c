/* Samples with ptrace alone: seize a running thread, interrupt it, read it, and detach. Staying attached would put the
 * tracer in the way of every signal. This side chooses the threads, and weighs their samples by CPU time. */
#include "sampling/sampler.h"

#include "arch/instruction.h"
#include "count/event.h"
#include "linux/clock.h"
#include "process/thread_scan.h"
#include "runtimes/stack_walk.h"
#include "sampling/ptrace/stop_safety.h"
#include "sampling/ptrace/tracer.h"

#include <poll.h>
#include <sys/socket.h>

#define QUEUED_S 0.0003
#define YOUNG_S 0.004      /* of CPU time: a new program is still loading the libraries that it is judged by */
#define YOUNG_FORK_S 0.025 /* and a new fork may be about to exec, or to ask to be traced */
#define MAX_WEIGHT_S 1.0   /* more than this says that the thread was being left alone */
#define OVERDUE_S 0.01
#define REPORT_PATIENCE_S 2.0
#define FAULT_S 2e-6 /* at most, for a small page */

enum { MOST_AWAITED = 160, RUNNING_A_CPU_WHEN_CROWDED = 2 };

/* Each stop costs the program some tens of microseconds. */
static const double stop_interval_s[PACES] = {0.0016, 0.004, 0.01, 0.004};

typedef struct {
    double counted_s; /* its CPU time as far as samples stand for it */
    double faults;    /* at the last sample */
    double asked_s;   /* when, or 0 once the report has come */
    bool sampled, refused;
} Stopped;

static const StateKind stopped_kind = {sizeof(Stopped)};

typedef struct {
    Sampler base;
    Tracer tracer;
    GHashTable *counted; /* a double, by process id: its CPU time as far as samples stand for it */
    double next_s;
    bool started, crowded;
    StopReport report;
} PtraceSampler;

static double *counted_of(PtraceSampler *sampler, pid_t pid) {
    double *counted = g_hash_table_lookup(sampler->counted, GINT_TO_POINTER(pid));
    if (!counted) g_hash_table_insert(sampler->counted, GINT_TO_POINTER(pid), counted = g_new0(double, 1));
    return counted;
}

static double uncounted_s(Thread *thread) {
    return fmax(thread_poll(thread)->schedule.running_s - ((Stopped *)thread_state(thread, &stopped_kind))->counted_s,
                0);
}

/* A thread's first sample also stands for the threads that ended without one. In a crowd most never get a second, so
 * each stands for all that its process has done since the one before. */
static double weigh(PtraceSampler *sampler, Thread *thread, const Stopped *stopped) {
    double *counted = counted_of(sampler, thread->process->pid);
    const double own_s = sampler->report.schedule.running_s - stopped->counted_s;
    double seconds = process_cpu_s(thread->process->pid) - *counted;
    if (!sampler->crowded && stopped->sampled) seconds = fmin(own_s, seconds);
    if (!sampler->crowded && !stopped->sampled)
        FOR_EACH_VALUE (Thread, other, sampler->base.program->threads)
            if (other != thread && other->process == thread->process) seconds -= uncounted_s(other);
    seconds = fmax(isnan(seconds) ? own_s : seconds, 0);
    *counted += seconds;
    return fmin(seconds, MAX_WEIGHT_S);
}

static bool is_at_string_operation(Thread *thread, uint64_t pc) {
    const CodeAddress code = space_code(thread->process->space, pc);
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    Instruction instruction;
    const size_t count = code.module ? module_read(code.module, code.offset, bytes, sizeof bytes) : 0;
    return instruction_decode(bytes, count, &instruction) && is_string_operation(&instruction);
}

/* Intel's cores also mark the registers when a mere interrupt comes in the middle of a string instruction, so there the
 * mark is believed only as often as the count of faults bears it out. */
static bool is_in_fault(Thread *thread, const StopReport *report, const Stopped *stopped) {
    if (!registers_show_fault(&report->registers)) return false;
    const double faults_s = (report->status.faults - stopped->faults) * FAULT_S;
    return !is_at_string_operation(thread, report->registers.pc) ||
           g_random_double() < ratio(faults_s, report->schedule.running_s - stopped->counted_s);
}

static void take_sample(PtraceSampler *sampler, Thread *thread, Stopped *stopped) {
    StopReport *report = &sampler->report;
    if (!space_mapping(thread->process->space, report->registers.pc)) process_refresh(thread->process, thread->tid, 0);
    const bool in_kernel = report->extras.call.number >= 0 || is_in_fault(thread, report, stopped);
    Sample sample = {.kind = in_kernel ? SAMPLE_KERNEL : SAMPLE_USER,
                     .thread = thread,
                     .cpu = report->status.cpu,
                     .time_s = report->time_s,
                     .still = report->held && now_s() < report->time_s + LONGEST_HOLD_S / 2,
                     .stopped_s =
                         fmax((report->held ? now_s() : report->time_s) - report->seized_s - report->queued_s, 0),
                     .registers = report->registers,
                     .extras = &report->extras,
                     .stack = report->stack,
                     .stack_bytes = report->stack_bytes};
    /* A thread that had to queue was stopped where it lost its CPU, and that is too often on its way out of the kernel.
     * Such a sample stands for no time. */
    if (!in_kernel || report->queued_s < QUEUED_S || sampler->crowded) {
        sample.seconds = weigh(sampler, thread, stopped);
        sample.unbroken = stopped->sampled && !sampler->crowded && sample.seconds < MAX_WEIGHT_S;
        *stopped = (Stopped){report->schedule.running_s, report->status.faults, .sampled = true};
    }
    if (sample.seconds > 0 || in_kernel) sampler->base.handle(sampler->base.context, &sample);
}

static void send_request(const PtraceSampler *sampler, const StopRequest *request) {
    send(sampler->tracer.line, request, sizeof *request, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void take_reports(PtraceSampler *sampler) {
    const StopReport *report = &sampler->report;
    ssize_t bytes;
    while ((bytes = recv(sampler->tracer.line, &sampler->report, sizeof *report, MSG_DONTWAIT)) > 0) {
        Thread *thread = program_find_thread(sampler->base.program, report->tid);
        Stopped *stopped = thread ? thread_state(thread, &stopped_kind) : &(Stopped){0};
        stopped->asked_s = 0;
        stopped->refused = report->outcome == STOP_REFUSED;
        if (stopped->refused) sampler->base.obstacle = "ptrace is refused for it, or a debugger holds it";
        if (report->outcome != STOP_TAKEN) continue;
        if (thread && report->status.layout == thread_poll(thread)->status.layout)
            take_sample(sampler, thread, stopped);
        if (report->held) tracer_release(&sampler->tracer, report->tid);
    }
    if (bytes != 0 || !sampler->base.alarms->len) return;
    sampler->base.obstacle = "the tracer was killed";
    g_array_set_size(sampler->base.alarms, 0);
}

static bool is_young(Thread *thread) {
    const ThreadPoll *poll = thread_poll(thread);
    const double least_s = poll->status.only_forked ? YOUNG_FORK_S : YOUNG_S;
    return !poll->status.layout ||
           (poll->schedule.running_s < least_s && !(process_cpu_s(thread->process->pid) >= least_s));
}

static bool may_stop(PtraceSampler *sampler, Thread *thread) {
    if (is_young(thread)) return false;
    const char *reason = reason_to_leave_alone(thread->process) ?: reason_to_leave_all_alone(sampler->base.program);
    if (reason) sampler->base.obstacle = reason;
    return !reason;
}

/* One that blocks very often may seldom be found running by a scan. The tracer looks again before any stop. */
static bool is_overdue(Thread *thread) {
    return thread_poll(thread)->moved && uncounted_s(thread) > OVERDUE_S;
}

static int more_due_first(const void *a, const void *b) {
    return larger_first(uncounted_s(*(Thread *const *)a), uncounted_s(*(Thread *const *)b));
}

static size_t stack_bytes_of(const SamplerOptions *options) {
    return options->events ? ((const Event *)options->events->pdata[0])->attr.sample_stack_user : MOST_STACK_BYTES;
}

/* A thread stops only once it has a CPU, so in a crowd many are asked at a time. */
static void ask_for_stops(PtraceSampler *sampler) {
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    int awaited = 0;
    FOR_EACH_VALUE (Thread, thread, sampler->base.program->threads) {
        const Stopped *stopped = thread_state(thread, &stopped_kind);
        const bool is_awaited = stopped->asked_s && now_s() - stopped->asked_s < REPORT_PATIENCE_S;
        awaited += is_awaited;
        if ((thread->running || is_overdue(thread)) && !is_awaited && !stopped->refused) g_ptr_array_add(due, thread);
    }
    sampler->crowded = due->len + awaited > RUNNING_A_CPU_WHEN_CROWDED * g_get_num_processors();
    g_ptr_array_sort(due, more_due_first);
    int wanted = MIN(sampler->crowded ? MOST_AWAITED : 1, MOST_AWAITED - awaited);
    FOR_EACH (Thread, thread, due) {
        if (wanted <= 0 || !may_stop(sampler, thread)) continue;
        const Runtime *runtime = process_runtime(thread->process);
        send_request(sampler, &(StopRequest){thread->process->pid, thread->tid, thread_poll(thread)->status.layout,
                                             stack_bytes_of(&sampler->base.options),
                                             runtime && (runtime->needs_still || runtime->needs_links)});
        ((Stopped *)thread_state(thread, &stopped_kind))->asked_s = now_s();
        wanted--;
    }
}

static gboolean has_gone(void *pid, void *counted G_GNUC_UNUSED, void *program) {
    return !program_find_process(program, GPOINTER_TO_INT(pid));
}

/* The interval varies so as not to keep step with the program's own timers. */
static double work(Sampler *base) {
    PtraceSampler *sampler = (PtraceSampler *)base;
    take_reports(sampler);
    if (!sampler->started) return INFINITY;
    if (now_s() < sampler->next_s) return sampler->next_s;
    g_hash_table_foreach_remove(sampler->counted, has_gone, base->program);
    ask_for_stops(sampler);
    const GPtrArray *events = base->options.events;
    const double interval_s =
        events ? 1.0 / ((const Event *)events->pdata[0])->attr.sample_freq : stop_interval_s[base->pace];
    return sampler->next_s = now_s() + interval_s * g_random_double_range(0.6, 1.4);
}

/* What ran before now is no sample's to stand for. */
static void start(Sampler *base) {
    PtraceSampler *sampler = (PtraceSampler *)base;
    sampler->started = true;
    if (base->options.launched && !base->options.delayed) return;
    FOR_EACH_VALUE (Thread, thread, base->program->threads) {
        TaskSchedule schedule = {0};
        task_schedule(thread->process->pid, thread->tid, &schedule);
        ((Stopped *)thread_state(thread, &stopped_kind))->counted_s = schedule.running_s;
    }
    FOR_EACH_VALUE (const Process, process, base->program->processes)
        *counted_of(sampler, process->pid) = fmax(process_cpu_s(process->pid), 0);
}

static void finish(Sampler *base) {
    take_reports((PtraceSampler *)base);
}

static void destroy(Sampler *base) {
    PtraceSampler *sampler = (PtraceSampler *)base;
    tracer_stop(&sampler->tracer);
    g_hash_table_unref(sampler->counted);
    g_array_unref(base->alarms);
    g_free(sampler);
}

static const SamplerKind ptrace_kind = {start, work, finish, destroy};

Sampler *ptrace_sampler_open(const Sampler *base, GError **error) {
    Tracer tracer = base->options.tracer;
    if (!tracer.pid && !tracer_start(&tracer, error)) return NULL;
    PtraceSampler *sampler = g_new(PtraceSampler, 1);
    *sampler = (PtraceSampler){*base, tracer, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    sampler->base.kind = &ptrace_kind;
    sampler->base.alarms = g_array_new(false, false, sizeof(struct pollfd));
    g_array_append_val(sampler->base.alarms, ((struct pollfd){tracer.line, POLLIN}));
    sampler->base.must_be_prompt = sampler->base.sees_kernel = true;
    sampler->base.options.tracer = tracer;
    sampler->base.helper = tracer.pid;
    return &sampler->base;
}
