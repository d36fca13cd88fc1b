#include "jobs/profiler.h"

#include "arch/probes.h"
#include "count/basic.h"
#include "jobs/core_costs.h"
#include "linux/clock.h"
#include "linux/signal_forwarding.h"
#include "process/thread_scan.h"
#include "profile/aggregate_sample.h"
#include "profile/aggregate_wait.h"
#include "profile/call_tree.h"
#include "profile/collector.h"
#include "profile/processes.h"
#include "profile/scaling.h"
#include "profile/service.h"
#include "replay/ipc_estimator.h"
#include "replay/replay_scheduler.h"
#include "replay/window_sampler.h"
#include "symbols/kernel_locks.h"

#include <sys/resource.h>

#define STARVED_PATIENCE_S 3.0    /* after which a replay is worth its many turns in the queue */
#define KERNEL_LOCKS_AFTER_S 0.15 /* in the kernel, with several threads running; reading its symbols takes as long */

enum { MANY_PROCESSES = 12 };

struct Profiler {
    ProfilerOptions options;
    Program program;
    Aggregator aggregator;
    ProcessTally *processes;
    Collector *collector;
    GArray *threads;
    CoreCosts core;
    Replayer *replayer;
    ReplayScheduler *scheduler;
    WindowSampler *windows; /* while they are being taken */
    WindowTally window_tally;
    bool estimates, started, knows_kernel_locks;
    double observer_start_s;
};

/* What the CPU makes of an interpreter's or a JIT's code is nothing that the author of the script can change. */
static bool is_interpreted(Process *process) {
    const Runtime *runtime = process_runtime(process);
    return runtime && !runtime->compiled_ahead;
}

static void take_sample(void *context, const Sample *sample, const StackWalk *walk) {
    Profiler *profiler = context;
    if (!walk || !profiler->started) return; /* its process is being torn down */
    Process *process = sample->thread->process;
    Aggregator *aggregator = &profiler->aggregator;
    aggregator->serial = collector_status(profiler->collector).concurrency.running == 1;
    if (profiler->windows && sample->extras)
        window_sampler_allow_stops(profiler->windows, sample->thread->tid, thread_poll(sample->thread)->status.layout);
    aggregator->whole_stacks += walk->whole && sample->kind <= SAMPLE_KERNEL;
    const InstructionStats *stats = aggregate_sample(
        aggregator, sample, &walk->variables, aggregator_stack_in(aggregator, process, walk->frames, walk->depth));
    if (sample->kind <= SAMPLE_KERNEL) process_tally_sampled(profiler->processes, process);
    if (sample->kind > SAMPLE_KERNEL || is_interpreted(process)) return;
    /* A runtime that stops all its threads for each collection waits for whichever a replay has displaced. */
    if (process_runtime(process) && !pacer_has_spare_cpu(collector_pacer(profiler->collector))) return;
    core_costs_follow(&profiler->core, sample->cpu);
    register_history_add(sample->thread, sample);
    replay_scheduler_offer(profiler->scheduler, sample, stats);
}

static void take_wait(void *context, const WaitSample *wait) {
    Profiler *profiler = context;
    Aggregator *aggregator = &profiler->aggregator;
    process_tally_wait(profiler->processes, wait);
    Stack *stack = aggregator_stack_in(aggregator, wait->thread->process, wait->frames, wait->depth);
    aggregate_wait(aggregator, wait->thread, stack, wait->note, wait->length_ns * 1e-9, wait->from_ns * 1e-9,
                   wait->to_ns * 1e-9);
}

static void take_record(void *context, const PerfRecord *record) {
    Profiler *profiler = context;
    const Thread *ended =
        record->type == PERF_RECORD_EXIT ? program_find_thread(&profiler->program, record->task.tid) : NULL;
    process_tally_follow(profiler->processes, record);
    if (ended && ended->process->live_threads == 1) replay_scheduler_part(profiler->scheduler, ended);
}

static void take_replayed_call(void *context, Thread *thread, const Registers *registers, const uint8_t *bytes,
                               size_t count) {
    Profiler *profiler = context;
    uint64_t frames[MOST_FRAMES];
    StackWalk walk = {.unwinder = unwinder_begin(thread->process->space, registers, bytes, count),
                      .frames = frames,
                      .capacity = MOST_FRAMES};
    collector_walk(profiler->collector, thread, &walk);
    Aggregator *aggregator = &profiler->aggregator;
    aggregate_replayed_call(aggregator, thread, registers,
                            aggregator_stack_in(aggregator, thread->process, frames, walk.depth));
}

static void profiler_destroy(Profiler *profiler) {
    if (profiler->collector) collector_close(profiler->collector);
    replay_scheduler_destroy(profiler->scheduler);
    replayer_destroy(profiler->replayer);
    process_tally_destroy(profiler->processes);
    aggregator_deinit(&profiler->aggregator);
    program_deinit(&profiler->program);
    core_costs_deinit(&profiler->core);
    g_array_unref(profiler->threads);
    g_free(profiler);
}

Profiler *profiler_create(const ProfilerOptions *options, const Machine *machine, GError **error) {
    Profiler *profiler = g_new(Profiler, 1);
    *profiler = (Profiler){*options, .threads = g_array_ref(options->threads)};
    core_costs_init(&profiler->core, machine, options->costs);
    program_init(&profiler->program);
    profiler->processes = process_tally_create(&profiler->program);
    aggregator_init(&profiler->aggregator, options->focus);
    profiler->replayer = replayer_create(&(ReplaySetup){&profiler->program, profiler->aggregator.instructions, machine,
                                                        profiler->core.costs, take_replayed_call, profiler});
    profiler->scheduler = replay_scheduler_create(profiler->replayer);
    const CollectorOptions wanted = {.sampling = {METHOD_PERF, profiler->threads, .launched = options->launched,
                                                  .delayed = options->delayed, .inherit = true,
                                                  .tracer = options->tracer, .deep_stacks = options->focus},
                                     .may_stop = !options->no_stop,
                                     .may_do_without = true,
                                     .client = {take_record, take_sample, take_wait, profiler}};
    if (profiler->threads->len) profiler->collector = collector_open(&profiler->program, &wanted, error);
    if (profiler->collector) return profiler;
    if (!profiler->threads->len) fail(error, "process %d has ended", options->pid);
    profiler_destroy(profiler);
    return NULL;
}

void profiler_start(Profiler *profiler) {
    profiler->observer_start_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    profiler->estimates = !profiler->options.focus && counters_probe(NULL) != COUNTERS_WORK;
    if (collector_status(profiler->collector).method == METHOD_NONE)
        profiler->window_tally.obstacle =
            "an estimate needs perf events or ptrace; stat --simulate counts them without";
    else if (profiler->estimates)
        profiler->windows = window_sampler_start(profiler->options.pid, collector_tracer(profiler->collector));
    collector_start(profiler->collector);
    profiler->aggregator.start_s = collector_pacer(profiler->collector)->start_s;
    process_tally_start(profiler->processes, profiler->aggregator.start_s);
    profiler->started = true;
}

static void load_kernel_locks_if_due(Profiler *profiler, const CollectorStatus *status) {
    if (profiler->knows_kernel_locks || status->method != METHOD_PERF || status->concurrency.running < 2 ||
        profiler->aggregator.kernel_s < fmax(KERNEL_LOCKS_AFTER_S, profiler->aggregator.user_s) ||
        g_hash_table_size(profiler->program.threads) == g_hash_table_size(profiler->program.processes))
        return;
    kernel_locks_load();
    profiler->knows_kernel_locks = true;
}

static void pass_on_window(Profiler *profiler) {
    g_autoptr(VerifiedWindow) window = profiler->windows ? window_sampler_take(profiler->windows) : NULL;
    const Thread *thread = window ? program_find_thread(&profiler->program, window->tid) : NULL;
    if (thread)
        replay_scheduler_offer_window(profiler->scheduler, g_steal_pointer(&window), is_interpreted(thread->process));
}

void profiler_work(Profiler *profiler, double most_s) {
    collector_work(profiler->collector);
    if (profiler->started) {
        const CollectorStatus status = collector_status(profiler->collector);
        const Pacer *pacer = collector_pacer(profiler->collector);
        const ReplayConditions conditions = {now_s() - pacer->start_s,
                                             profiler->aggregator.user_s,
                                             status.concurrency.running,
                                             pacer_has_spare_cpu(pacer),
                                             status.method == METHOD_PTRACE,
                                             pacer->attached || profiler->program.process_count > MANY_PROCESSES,
                                             pacer_is_crowded(pacer) && getpriority(PRIO_PROCESS, 0) > PRIO_MIN &&
                                                 now_s() - pacer->start_s < STARVED_PATIENCE_S};
        if (profiler->windows)
            window_sampler_pause(profiler->windows, pacer->machine_is_full || pacer_is_switching(pacer));
        pass_on_window(profiler);
        most_s = fmin(most_s, replay_scheduler_work(profiler->scheduler, &conditions));
        load_kernel_locks_if_due(profiler, &status);
    }
    collector_await(profiler->collector, most_s);
}

void profiler_stop(Profiler *profiler) {
    if (profiler->windows) window_sampler_stop(profiler->windows);
    collector_finish(profiler->collector);
}

static void describe_method(Profiler *profiler, const CollectorStatus *status, Profile *profile) {
    const ReplayResults *replays = replayer_results(profiler->replayer);
    const Aggregator *aggregator = &profiler->aggregator;
    profile->method = status->method;
    profile->no_perf = g_strdup(status->no_perf);
    profile->no_stop = g_strdup(status->obstacle);
    profile->no_replay = g_strdup(replays->replays ? NULL : replays->failure);
    profile->lost_samples = status->lost;
    profile->whole_stacks = aggregator->whole_stacks;
    profile->replays = replays->replays;
    profile->verified_replays = replays->verified;
    profile->steps = replays->steps;
    profile->focus = g_strdup(profiler->options.focus);
    profile->costs = schema_copy(&costs_schema, profiler->core.costs);
    profile->observer_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - profiler->observer_start_s +
                          replayer_sandbox_s(profiler->replayer) + collector_helper_s(profiler->collector);
    if (status->method == METHOD_PERF) profile->held_s = collector_pacer(profiler->collector)->held_s;
    profile->clock_hz = replay_scheduler_clock_hz(profiler->scheduler);
    FOR_EACH (const char, problem, status->runtime_problems)
        g_ptr_array_add(profile->runtime_problems, g_strdup(problem));
    if (profile->method == METHOD_NONE) return;
    SampledEvent *event = schema_append(profile->events, &sampled_event_schema);
    *event = (SampledEvent){g_strdup(status->method == METHOD_PERF ? "cpu-clock" : "ptrace-stop"), aggregator->samples,
                            (aggregator->user_s + aggregator->kernel_s) * 1e9};
}

static void describe_threads(const Profiler *profiler, const Concurrency *concurrency, Profile *profile) {
    profile->thread_count = profiler->program.thread_count;
    profile->process_count = profiler->program.process_count;
    profile->serial_s = concurrency->serial_s;
    profile->parallel_s = concurrency->parallel_s;
}

/* A program that serves and then ends by itself is its own client. */
static bool outlives_the_window(const Profiler *profiler) {
    return !profiler->options.launched || signals_interrupted() || task_is_alive(profiler->options.pid, true);
}

static void report_windows(Profiler *profiler, const CpuTimes *times, Run *run) {
    const WindowTally *tally = &profiler->window_tally;
    if (profiler->windows) window_sampler_finish(g_steal_pointer(&profiler->windows), &profiler->window_tally);
    run->profile->observer_s += tally->spent_s;
    if (run->profile->method == METHOD_PERF) run->profile->held_s += tally->held_s;
    window_estimate(tally, times->user_s, times->kernel_s, run);
    miss_tally_report(&replayer_results(profiler->replayer)->misses, run);
}

void profiler_finish(Profiler *profiler, const CpuTimes *times, Run *run) {
    Aggregator *aggregator = &profiler->aggregator;
    Profile *profile = run->profile = schema_create(&profile_schema);
    const CollectorStatus status = collector_status(profiler->collector);
    describe_method(profiler, &status, profile);
    replayer_stop(profiler->replayer);
    describe_threads(profiler, &status.concurrency, profile);
    const bool missed_faults =
        status.method == METHOD_PTRACE && !faults_mark_registers && times->kernel_s > 2 * aggregator->kernel_s;
    const Coverage coverage = {status.sees_kernel && !missed_faults, status.exact_times, status.obstacle,
                               MAX(collector_pacer(profiler->collector)->cpus, 1)};
    const Scales scales = scale_to_cpu_times(times, aggregator, coverage, profile);
    profile->cpus = coverage.cpus;
    if (aggregator->serves && outlives_the_window(profiler)) set_idleness_apart(aggregator, &scales, profile);
    process_tally_report(profiler->processes, profile->focus ? 0 : profile->own_s + profile->kernel_s,
                         aggregator->start_s + times->window_s, run->processes);
    summarise_loops(aggregator, replayer_results(profiler->replayer)->rates, &scales, profile);
    summarise_places(aggregator, &scales, profile);
    summarise_activities(aggregator, &scales, profile);
    summarise_hot_paths(aggregator, &scales, run);
    if (!profiler->options.no_call_tree) run->call_tree = summarise_calls(aggregator, &scales);
    if (profiler->estimates) report_windows(profiler, times, run);
    profiler_destroy(profiler);
}
