#include "jobs/stat.h"

#include "base/reals.h"
#include "count/basic.h"
#include "count/regions.h"
#include "count/timeline.h"
#include "jobs/simulate.h"
#include "jobs/stat_setup.h"
#include "linux/child.h"
#include "linux/clock.h"
#include "linux/descriptors.h"
#include "linux/perf.h"
#include "linux/signal_forwarding.h"
#include "replay/window_sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOK_FOR_EXIT_S 0.02 /* of a process that is not our child */

enum { MOST_COUNTERS_IN_TIMELINE = 512 }; /* each read interrupts the CPU that the thread is on */

typedef struct {
    const StatRequest *request;
    Run *run;
    Plan *plan;
    Target *target;
    CountAggregator *aggregator;
    Timeline *timeline;       /* or NULL */
    struct rlimit open_files; /* as inherited, for the program */
    int status;
    WindowTally windows;
} Job;

/* One run of the command, or one period of watching. */
typedef struct {
    Job *job;
    Child *child; /* or NULL */
    Counters *counters;
    double started_s;
    GArray *interval_start; /* the readings when the current interval began; NULL in the first */
    double interval_start_s;
    int intervals;
    bool cut_short; /* by --timeout or --interval-count */
} Watch;

static int restore_limit(void *limit) {
    return setrlimit(RLIMIT_NOFILE, limit) == 0 ? 0 : errno;
}

/* Waits until this long after the start, and says whether it has all ended first. */
static bool ends_before(const Watch *watch, double at_s) {
    const double deadline = watch->started_s + at_s;
    /* While windows are taken, no signal tells that the command has been stopped. */
    while (watch->child && watch->job->request->estimate && deadline - now_s() > LOOK_FOR_EXIT_S)
        if (child_wait(watch->child, LOOK_FOR_EXIT_S)) return true;
    if (watch->child) return child_wait(watch->child, deadline - now_s());
    while (!signals_interrupted() && stat_target_lives(watch->job->request)) {
        const double left = deadline - now_s();
        if (left <= 0) return false;
        signals_await_children(fmin(left, stat_counts_cpus(watch->job->request) ? 1 : LOOK_FOR_EXIT_S));
    }
    return true;
}

static void report_interval(Watch *watch, GArray *totals, double at_s) {
    const Job *job = watch->job;
    g_autoptr(GArray) change = g_array_copy(totals);
    if (watch->interval_start) readings_add(change, watch->interval_start, -1);
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(job->plan, job->target);
    count_aggregator_add(aggregator, change, (Times){at_s - watch->interval_start_s, NAN, NAN});
    g_autoptr(Run) interval = run_create("stat");
    interval->counting = schema_copy(&counting_schema, job->run->counting);
    count_aggregator_report(aggregator, interval);
    job->request->on_interval(job->request->context, interval, at_s);
    if (watch->interval_start) g_array_unref(watch->interval_start);
    watch->interval_start = g_array_ref(totals);
    watch->interval_start_s = at_s;
    watch->cut_short = ++watch->intervals == job->request->interval_count;
}

/* On a fixed grid, so that late wake-ups do not add up. */
static double interval_due_s(const Watch *watch) {
    const double step_s = watch->job->request->interval_ms / 1e3;
    return step_s ? (floor(watch->interval_start_s / step_s) + 1) * step_s : INFINITY;
}

static void follow(Watch *watch) {
    Timeline *timeline = watch->job->timeline;
    const double timeout_s = watch->job->request->timeout_ms / 1e3 ?: INFINITY;
    while (!watch->cut_short) {
        const double step_s = timeline ? timeline_due_s(timeline) : INFINITY;
        if (ends_before(watch, fmin(timeout_s, fmin(step_s, interval_due_s(watch))))) return;
        const double at_s = now_s() - watch->started_s;
        watch->cut_short = at_s >= timeout_s;
        if (watch->cut_short) return;
        g_autoptr(GArray) totals = counters_read(watch->counters);
        if (at_s >= step_s) timeline_add(timeline, totals, at_s);
        if (at_s >= interval_due_s(watch)) report_interval(watch, totals, at_s);
    }
}

static Times times_of(const Watch *watch) {
    const StatRequest *request = watch->job->request;
    const Child *child = watch->child;
    if (!child || watch->cut_short) return (Times){now_s() - watch->started_s, NAN, NAN};
    Run account = {0};
    child_account(child, &account);
    const bool whole = stat_counts_command(request) && !request->delay_ms;
    return (Times){fmax(child->started_s + child->elapsed_s - watch->started_s, 0), whole ? account.user_s : NAN,
                   whole ? account.kernel_s : NAN, whole && !request->no_inherit ? &child->usage : NULL};
}

/* Each window takes the thread's CPU a few times, which is no doing of the program's. */
static void discount_switches(const Job *job, GArray *totals, Child *child) {
    child->usage.ru_nivcsw = MAX(child->usage.ru_nivcsw - job->windows.switches, 0);
    FOR_EACH (const EventGroup, group, job->plan->groups)
        FOR_EACH (const Event, event, group->events) {
            Reading *reading = &g_array_index(totals, Reading, group->first_slot + event_index);
            if (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
                reading->value = fmax(reading->value - job->windows.switches, 0);
        }
}

static void settle(Watch *watch) {
    Job *job = watch->job;
    const Times times = times_of(watch);
    if (!stat_counts_command(job->request) || watch->cut_short) counters_stop(watch->counters);
    g_autoptr(GArray) totals = counters_read(watch->counters);
    if (job->windows.switches && watch->child) discount_switches(job, totals, watch->child);
    count_aggregator_add(job->aggregator, totals, times);
    if (job->request->repeats > 1) reals_add(job->run->counting->runs_s, times.elapsed_s);
    if (job->timeline) timeline_add(job->timeline, totals, times.elapsed_s);
    if (job->request->interval_ms && (!watch->intervals || watch->intervals != job->request->interval_count))
        report_interval(watch, totals, times.elapsed_s);
    if (watch->interval_start) g_array_unref(watch->interval_start);
}

/* As in perf, a command that outlasts the limit that the user set is asked to end, and that is no failure. */
static void collect_child(const Watch *watch) {
    if (watch->cut_short) kill(watch->child->pid, SIGTERM);
    child_wait(watch->child, INFINITY);
    const int status = watch->child->status;
    if (watch->job->status) return;
    run_set_status(watch->job->run, status);
    if (!(watch->cut_short && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)) watch->job->status = status;
}

/* A command is still worth timing when nothing may be counted; watching something else is not. */
static bool check_permitted(const Job *job, const Counters *counters, GError **error) {
    if (counters_size(counters) || stat_counts_command(job->request)) return true;
    FOR_EACH (const Event, event, job->plan->events)
        if (event->status == COUNT_NOT_PERMITTED)
            return fail(error, "cannot count %s: %s", job->run->counting->target, event->reason);
    return true;
}

static bool wants_timeline(const Job *job, const Counters *counters) {
    const StatRequest *request = job->request;
    return !request->no_phases && request->repeats <= 1 && job->plan->passes == 1 && !stat_counts_cpus(request) &&
           counters_size(counters) && counters_size(counters) <= MOST_COUNTERS_IN_TIMELINE;
}

static bool begin(Watch *watch, GError **error) {
    const double delay_s = watch->job->request->delay_ms / 1e3;
    watch->started_s = now_s();
    if (!delay_s) counters_start(watch->counters);
    if (!watch->child) signals_forward(0);
    if (watch->child && !child_release(watch->child, error)) {
        watch->job->status = watch->child->status;
        return false;
    }
    if (watch->child && stat_counts_command(watch->job->request)) watch->started_s = watch->child->started_s;
    if (!delay_s) return true;
    if (!ends_before(watch, delay_s)) counters_start(watch->counters);
    watch->started_s = now_s();
    return true;
}

static bool estimates(const Job *job) {
    return job->request->estimate && counters_probe(NULL) != COUNTERS_WORK;
}

static bool run_pass(Job *job, int pass, bool last, GError **error) {
    const StatRequest *request = job->request;
    Child child;
    Watch watch = {job, *request->command ? &child : NULL};
    if (watch.child && !child_prepare(&child, request->command, restore_limit, &job->open_files, error)) return false;
    if (watch.child && stat_counts_command(request))
        g_array_index(job->target->event_targets, EventTarget, 0).thread = child.pid;
    perf_allow_many_events();
    g_autoptr(Counters) counters =
        counters_open(job->plan, job->target, pass, stat_counts_command(request) && !request->delay_ms, error);
    if (!counters || !check_permitted(job, counters, error)) {
        if (watch.child) child_abandon(&child);
        return false;
    }
    watch.counters = counters;
    if (wants_timeline(job, counters)) job->timeline = timeline_create(job->plan, job->target);
    if (!begin(&watch, error)) return false;
    if (watch.child && last && !request->simulate && !request->after) descriptors_hand_over();
    WindowSampler *windows = watch.child && estimates(job) ? window_sampler_start(watch.child->pid, (Tracer){0}) : NULL;
    follow(&watch);
    if (windows) window_sampler_finish(windows, &job->windows);
    settle(&watch);
    if (watch.child) collect_child(&watch);
    return true;
}

static void warn_of_limits(const Job *job) {
    g_autoptr(GString) accounted = g_string_new(NULL);
    bool narrowed = false;
    FOR_EACH (const Event, event, job->plan->events) {
        narrowed |= event->user_only && !event->status;
        if (count_aggregator_stands_in(job->aggregator, event))
            g_string_append_printf(accounted, "%s%s", accounted->len ? ", " : "", event->name);
        if (event->probed && !event->status && !stat_counts_cpus(job->request))
            texts_add(job->run->warnings,
                      "%s leaves out threads and processes that start later; -a counts it in every process.",
                      event->name);
    }
    if (narrowed)
        texts_add(job->run->warnings,
                  "Only user space was counted (:u); sysctl kernel.perf_event_paranoid=1 allows the kernel too.");
    if (accounted->len)
        texts_add(job->run->warnings,
                  "From the kernel's accounts of the command (rusage), as perf events were refused: %s.",
                  accounted->str);
}

static bool run_hook(const char *option, const char *command, GError **error) {
    Child child;
    if (!command) return true;
    if (!child_prepare(&child, (char *[]){"sh", "-c", (char *)command, NULL}, NULL, NULL, error) ||
        !child_release(&child, error))
        return false;
    child_wait(&child, INFINITY);
    return child.status == 0 || signals_interrupted() || fail(error, "%s '%s' failed", option, command);
}

static bool run_between_hooks(Job *job, int pass, bool last, GError **error) {
    const StatRequest *request = job->request;
    if (!run_hook("--pre", request->before, error)) return false;
    if (request->sync) sync();
    return run_pass(job, pass, last, error) && run_hook("--post", request->after, error);
}

static bool run_all(Job *job, GError **error) {
    const int64_t passes = job->plan->passes, wanted = passes * MAX(job->request->repeats, 1);
    int64_t done = 0;
    for (; done < wanted && !signals_interrupted(); done++)
        if (!run_between_hooks(job, (int)(done % passes), done + 1 == wanted, error)) return false;
    job->run->counting->passes = passes;
    job->run->counting->repeats = (done + passes - 1) / passes;
    if (signals_interrupted() && wanted > 1)
        texts_add(job->run->warnings,
                  "Run %d of %" G_GINT64_FORMAT " was interrupted, and is in the means as far as it got.", (int)done,
                  wanted);
    count_aggregator_report(job->aggregator, job->run);
    if (job->timeline) timeline_report(job->timeline, job->run->counting);
    warn_of_limits(job);
    if (estimates(job)) window_estimate(&job->windows, job->run->user_s, job->run->kernel_s, job->run);
    return true;
}

Run *stat_job(const StatRequest *request, int *status, GError **error) {
    g_autoptr(Run) run = run_create("stat");
    run->counting = schema_create(&counting_schema);
    run_set_command(run, request->command);
    *status = 0;
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(Target) target = stat_target(request, run, error);
    g_autoptr(Plan) plan = target ? stat_plan(request, pmus, run, error) : NULL;
    Simulator simulator;
    if (!plan || (request->simulate && !simulator_prepare(&simulator, error))) return NULL;
    g_autoptr(CountAggregator) aggregator = count_aggregator_create(plan, target);
    Job job = {request, run, plan, target, aggregator};
    getrlimit(RLIMIT_NOFILE, &job.open_files);
    /* Counters of the regions' own would make the others take turns. */
    Regions *regions = request->no_multiplex ? regions_open_counting(NULL, 0) : regions_open();
    const bool counted = run_all(&job, error);
    regions_finish(regions, run);
    if (counted && request->simulate) simulator_run(&simulator, request->command, run);
    if (job.timeline) timeline_destroy(job.timeline);
    *status = job.status;
    return counted ? g_steal_pointer(&run) : NULL;
}
