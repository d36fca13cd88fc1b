#include "jobs/run.h"

#include "count/basic.h"
#include "count/regions.h"
#include "diagnose/run/diagnose.h"
#include "jobs/calibration_cache.h"
#include "jobs/profiler.h"
#include "jobs/surroundings.h"
#include "linux/clock.h"
#include "linux/descriptors.h"
#include "linux/perf.h"
#include "linux/signal_forwarding.h"
#include "sampling/ptrace/launch.h"

#include <unistd.h>

#define CPU_TIMES_INTERVAL_S 0.1
#define CPU_TIMES_COST_SHARE 0.002

typedef struct {
    const RunOptions *options;
    pid_t pid;
    const pid_t *others; /* that are watched with it */
    size_t other_count;
    Child *child; /* NULL for a process that was already running */
    Tracer tracer;
    Run *run;
    Surroundings *surroundings;
    Profiler *profiler;
    BasicCounters *counters;
    double began_s, opened_s;
    CpuTimes before, after; /* the window */
} RunJob;

static GArray *threads_of(const RunJob *job) {
    GArray *threads = process_tree_threads(job->pid);
    for (size_t i = 0; i < job->other_count; i++) {
        g_autoptr(GArray) more = process_tree_threads(job->others[i]);
        g_array_append_vals(threads, more->data, more->len);
    }
    return threads;
}

/* One that has ended takes its totals with it, and then the samples' own must do. */
static CpuTimes cpu_times_of(const RunJob *job) {
    CpuTimes total = cpu_times_read(job->pid);
    for (size_t i = 0; i < job->other_count; i++) {
        const CpuTimes more = cpu_times_read(job->others[i]);
        total.user_s += more.user_s;
        total.kernel_s += more.kernel_s;
        total.faults += more.faults;
        transfers_add(&total.transfers, &more.transfers, 1);
    }
    return total;
}

static bool prepare(RunJob *job, GError **error) {
    const RunOptions *options = job->options;
    const bool from_exec = job->child && options->delay_s <= 0;
    GThread *warm_up = perf_warm_up();
    surroundings_describe(job->run, job->pid);
    const Machine *machine = job->run->machine;
    FOR_EACH (const CoreKind, kind, machine->core_kinds) /* the scheduler may move it to any of them */
        if (job->child && g_strcmp0(kind->name, machine->allowed_kind) != 0)
            costs_destroy(costs_at_hand(machine, kind->name, true));
    g_autoptr(Costs) costs = costs_at_hand(machine, machine->allowed_kind, job->child);
    job->surroundings = surroundings_begin(job->run, job->pid);
    if (warm_up) g_thread_join(warm_up);
    g_autoptr(GArray) threads = threads_of(job);
    const ProfilerOptions wanted = {.pid = job->pid,
                                    .threads = threads,
                                    .launched = job->child,
                                    .tracer = job->tracer,
                                    .delayed = !from_exec,
                                    .no_stop = options->no_stop,
                                    .no_call_tree = options->no_call_tree,
                                    .focus = options->focus,
                                    .costs = costs};
    job->profiler = profiler_create(&wanted, job->run->machine, error);
    if (!job->profiler) {
        surroundings_end(job->surroundings, job->run);
        return false;
    }
    job->counters = basic_counters_open((const pid_t *)threads->data, threads->len, from_exec);
    return true;
}

static bool has_ended(const RunJob *job) {
    if (job->child) return child_wait(job->child, 0);
    return signals_interrupted() || !task_is_alive(job->pid, true);
}

/* Returns whether the program outlasted the time. A process that is not cpuwhy's child takes its totals with it when it
 * ends, so they are read as it goes. */
static bool work_until(RunJob *job, double end_s) {
    for (double next_check_s = 0; now_s() < end_s; profiler_work(job->profiler, end_s - now_s())) {
        if (!job->child && !signals_interrupted() && now_s() < next_check_s) continue;
        if (has_ended(job)) return false;
        if (job->child) continue;
        const double start_s = now_s();
        const CpuTimes latest = cpu_times_of(job);
        if (!isnan(latest.user_s)) job->after = latest;
        next_check_s = now_s() + fmax(CPU_TIMES_INTERVAL_S, (now_s() - start_s) / CPU_TIMES_COST_SHARE);
    }
    return true;
}

static void open_window(RunJob *job) {
    if (!job->child || job->options->delay_s > 0) {
        job->before = job->after = cpu_times_of(job);
        if (job->counters) basic_counters_start(job->counters);
    }
    job->opened_s = job->child && job->options->delay_s <= 0 ? job->began_s : now_s();
    profiler_start(job->profiler);
}

static void close_window(RunJob *job, double closed_s) {
    profiler_stop(job->profiler);
    CpuTimes spent = {.window_s = closed_s - job->opened_s,
                      .user_s = job->after.user_s - job->before.user_s,
                      .kernel_s = job->after.kernel_s - job->before.kernel_s,
                      .faults = job->after.faults - job->before.faults,
                      .transfers = job->after.transfers};
    transfers_add(&spent.transfers, &job->before.transfers, -1);
    if (!job->child) job->run->elapsed_s = spent.window_s;
    basic_counters_finish(job->counters, job->run);
    surroundings_end(job->surroundings, job->run);
    profiler_finish(job->profiler, &spent, job->run);
    job->run->calibration = calibration_load(job->run->machine);
    costs_calibrate(job->run->profile->costs, job->run->calibration, job->run->machine->hypervisor);
    const char *reason = NULL;
    if (counters_probe(&reason) != COUNTERS_WORK) job->run->profile->no_counters = g_strdup(reason);
    job->run->profile->start_s = job->opened_s - job->began_s;
}

/* Returns whether the program is still running. If it ends during the delay, the window is empty. */
static bool watch_window(RunJob *job) {
    const bool outlasted_delay = job->options->delay_s <= 0 || work_until(job, job->began_s + job->options->delay_s);
    open_window(job);
    const double duration_s = job->options->duration_s > 0 ? job->options->duration_s : INFINITY;
    const bool running = outlasted_delay && work_until(job, job->opened_s + duration_s);
    const CpuTimes latest = running ? cpu_times_of(job) : job->after;
    if (!isnan(latest.user_s)) job->after = latest;
    if (!outlasted_delay) job->before = job->after = (CpuTimes){0};
    return running;
}

static void watch_child(RunJob *job) {
    Child *child = job->child;
    job->began_s = child->started_s;
    if (watch_window(job)) {
        close_window(job, now_s());
        child_wait(child, INFINITY);
        child_account(child, job->run);
        return;
    }
    child_account(child, job->run);
    const double ended_s = child->started_s + child->elapsed_s;
    if (ended_s > job->opened_s) job->after = cpu_times_of_child(child);
    close_window(job, fmax(ended_s, job->opened_s));
}

Run *run_job_command(char *const *words, const RunOptions *options, int *wait_status, GError **error) {
    Child child;
    *wait_status = -1;
    Tracer tracer = {0};
    if (!(options->no_stop
              ? child_prepare(&child, words, options->setup, options->setup_context, error)
              : sampled_child_prepare(&child, words, options->setup, options->setup_context, &tracer, error)))
        return NULL;
    g_autoptr(Run) run = run_create("run");
    run_set_command(run, words);
    RunJob job = {.options = options, .pid = child.pid, .child = &child, .tracer = tracer, .run = run};
    Regions *regions = regions_open();
    if (!prepare(&job, error)) {
        child_abandon(&child);
        regions_finish(regions, run);
        return NULL;
    }
    const bool started = child_release(&child, error);
    if (!options->runs_again) descriptors_hand_over();
    if (started)
        watch_child(&job);
    else
        close_window(&job, job.opened_s);
    regions_finish(regions, run);
    *wait_status = child.status;
    if (!started) return NULL;
    diagnose(run);
    return g_steal_pointer(&run);
}

static void note_command_of(pid_t pid, Run *run) {
    g_ptr_array_extend_and_steal(run->command, process_command(pid));
    if (!run->command->len) texts_add(run->command, "process %d", pid);
}

Run *run_job_processes(const pid_t *pids, size_t count, const RunOptions *options, GError **error) {
    const pid_t pid = pids[0];
    const pid_t process = task_process(pid);
    if (!process || process == getpid()) {
        fail(error, "there is no process %d", pid);
        return NULL;
    }
    if (has_ended(&(RunJob){.pid = process})) {
        fail(error, "process %d has ended", pid);
        return NULL;
    }
    g_autoptr(Run) run = run_create("run");
    note_command_of(process, run);
    signals_forward(0);
    RunJob job = {.options = options, .pid = process, .others = pids + 1, .other_count = count - 1, .run = run};
    const bool prepared = prepare(&job, error);
    job.began_s = now_s();
    if (prepared) watch_window(&job);
    if (prepared) close_window(&job, now_s());
    signals_stop_forwarding();
    if (!prepared) return NULL;

    run->user_s = run->profile->own_s;
    run->kernel_s = run->profile->kernel_s;
    run->profile->attached = process;
    run->profile->also_attached = (int64_t)count - 1;
    diagnose(run);
    return g_steal_pointer(&run);
}
