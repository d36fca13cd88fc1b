#include "jobs/record.h"

#include "linux/child.h"
#include "linux/clock.h"
#include "linux/descriptors.h"
#include "linux/signal_forwarding.h"
#include "linux/tasks.h"
#include "record/recorder.h"
#include "sampling/ptrace/launch.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define LIFE_CHECK_INTERVAL_S 0.02

typedef struct {
    const RecordRequest *request;
    Run *run;
    Output *output;
    Child *child; /* or NULL */
    int *status;
    Tracer tracer;
    double checked_s;
} Job;

static bool samples_cpus(const RecordRequest *request) {
    return request->all_cpus || request->cpus;
}

static bool samples_command(const RecordRequest *request) {
    return !samples_cpus(request) && !request->processes && !request->threads;
}

static void add_descendants(Target *target) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < target->event_targets->len; i++)
        g_hash_table_add(listed, GINT_TO_POINTER(g_array_index(target->event_targets, EventTarget, i).thread));
    for (guint i = 0, count = target->event_targets->len; i < count; i++) {
        const pid_t tid = g_array_index(target->event_targets, EventTarget, i).thread;
        g_autoptr(GArray) threads = task_process(tid) == tid ? process_tree_threads(tid) : NULL;
        for (guint t = 0; threads && t < threads->len; t++)
            if (g_hash_table_add(listed, GINT_TO_POINTER(g_array_index(threads, pid_t, t))))
                target_add_thread(target, g_array_index(threads, pid_t, t));
    }
}

/* As in perf, -t alone leaves out the threads that its threads start. */
static Target *choose_target(const Job *job, GError **error) {
    const RecordRequest *request = job->request;
    g_autoptr(Target) target =
        target_create(BY_NOTHING, !request->no_inherit && (request->processes || !request->threads));
    if (job->child && samples_command(request)) target_add_thread(target, job->child->pid);
    g_autoptr(Cpus) cpus = samples_cpus(request) ? cpus_chosen(request->cpus, error) : NULL;
    const bool found = samples_cpus(request) ? cpus && target_add_cpus(target, cpus, NULL, error)
                                             : target_add_tasks(target, request->processes, true, error) &&
                                                   target_add_tasks(target, request->threads, false, error);
    if (found && request->processes) add_descendants(target);
    return found && (target->event_targets->len || fail(error, "the program has ended")) ? g_steal_pointer(&target)
                                                                                         : NULL;
}

static bool has_ended(Job *job) {
    const RecordRequest *request = job->request;
    if (job->child) return child_wait(job->child, 0);
    if (signals_interrupted()) return true;
    if (samples_cpus(request) || now_s() - job->checked_s < LIFE_CHECK_INTERVAL_S) return false;
    job->checked_s = now_s();
    return !any_task_lives(request->processes, true) && !any_task_lives(request->threads, false);
}

static bool launch(Job *job, GError **error) {
    if (!job->child) return true;
    if (signals_interrupted()) return fail(error, "interrupted before %s started", job->child->name);
    if (child_release(job->child, error)) return true;
    *job->status = job->child->status;
    return false;
}

/* Only a command that has ended leaves the kernel's accounts, which are of its whole life and all its children. */
static RecordedEnd describe_end(const Job *job) {
    const RecordRequest *request = job->request;
    const bool accounted = job->child && samples_command(request) && !request->no_inherit &&
                           request->sampling.delay_s <= 0 && child_wait(job->child, 0);
    RecordedEnd end = {accounted ? cpu_times_of_child(job->child)
                                 : (CpuTimes){NAN, NAN, NAN, NAN, {NAN, NAN, NAN, NAN}},
                       !accounted || signals_interrupted()};
    end.times.window_s = accounted ? job->child->elapsed_s : job->run->elapsed_s - request->sampling.delay_s;
    return end;
}

/* If the file cannot take its name the recording goes on under another, since the program is running by then. */
static bool follow(Job *job, Recorder *recorder, GError **error) {
    const double began_s = now_s();
    const double delay_s = job->request->sampling.delay_s;
    bool begun = delay_s == 0;
    if (begun) recorder_begin(recorder);
    const bool named = output_commit(job->output, error);
    if (job->child) descriptors_hand_over();
    while (recorder_work(recorder) && !has_ended(job)) {
        if (!begun && (begun = now_s() - began_s >= delay_s)) recorder_begin(recorder);
        if (begun) recorder_await(recorder);
        if (!begun) signals_await_children(fmin(began_s + delay_s - now_s(), LIFE_CHECK_INTERVAL_S));
    }
    job->run->elapsed_s = now_s() - began_s;
    const RecordedEnd end = describe_end(job);
    const bool whole = recorder_finish(recorder, begun ? &end : NULL, named ? error : NULL);
    job->run->capture->old_file = g_strdup(job->output->kept);
    if (job->child) child_wait(job->child, INFINITY);
    if (job->child) child_account(job->child, job->run);
    if (job->child && named && whole) *job->status = job->child->status;
    return named && whole;
}

static bool record(Job *job, GError **error) {
    const RecordRequest *request = job->request;
    signal(SIGXFSZ, SIG_IGN); /* a limit on the file's size is then a failed write; the child has been forked */
    g_autoptr(Target) target = choose_target(job, error);
    const RecorderOptions options = {request->sampling,
                                     request->off_cpu,
                                     !request->no_cache && !job->output->in_place,
                                     target,
                                     job->child && samples_command(request) ? job->child->pid : 0,
                                     job->tracer};
    Recorder *recorder =
        target && output_begin(job->output, error) ? recorder_create(&options, job->output, job->run, error) : NULL;
    if (recorder && launch(job, error)) return follow(job, recorder, error);
    if (recorder) recorder_finish(recorder, NULL, NULL);
    if (job->child && !*job->status) child_abandon(job->child);
    return false;
}

static int send_output_to_stderr(void *context G_GNUC_UNUSED) {
    return dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? errno : 0;
}

static bool record_with_command(Job job, GError **error) {
    Child child;
    job.child = &child;
    run_set_command(job.run, job.request->command);
    return sampled_child_prepare(&child, job.request->command, job.output->takes_stdout ? send_output_to_stderr : NULL,
                                 NULL, &job.tracer, error) &&
           record(&job, error);
}

static bool record_until_interrupted(Job job, GError **error) {
    signals_forward(0);
    const bool recorded = record(&job, error);
    signals_stop_forwarding();
    return recorded;
}

Run *record_job(const RecordRequest *request, int *status, GError **error) {
    g_autoptr(Run) run = run_create("record");
    Output output;
    const Job job = {request, run, &output, .status = status};
    *status = 0;
    const bool recorded = output_open(&output, request->output, error) &&
                          (*request->command ? record_with_command : record_until_interrupted)(job, error);
    output_close(&output);
    return recorded ? g_steal_pointer(&run) : NULL;
}
