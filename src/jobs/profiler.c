#include "jobs/profiler.h"

#include "arch/probes.h"
#include "arch/stepper.h"
#include "base/reals.h"
#include "linux/clock.h"
#include "linux/perf.h"
#include "profile/aggregate_sample.h"
#include "profile/call_tree.h"
#include "profile/scaling.h"
#include "replay/replay_budget.h"
#include "sampling/perf_sampler.h"
#include "sampling/ptrace_sampler.h"
#include "symbols/kernel_locks.h"

#include <errno.h>
#include <string.h>

#define SLOW_DOWN_S 1.5      /* by then there are samples enough for a short run */
#define FIRST_REPLAY_S 0.012 /* of the program's CPU time; before that it is usually still starting */
#define FRESH_S 0.0004       /* a sample older than this is worth waiting for the next */
#define FEWEST_USEFUL_STEPS 2000
#define STALE_S 0.02
#define LOOK_COST_SHARE 0.03 /* of one CPU, for reading /proc */
#define CLOCK_PROBE_INTERVAL_S 0.05
#define KERNEL_LOCKS_AFTER_S 0.05 /* in the kernel, with several threads running */

struct Profiler {
    ProfilerOptions options;
    Aggregator aggregator;
    Watch watch;
    ReplayBudget schedule;
    PerfSampler *perf;
    PtraceSampler *ptrace;
    Replayer *replayer;
    Costs *costs;
    char *no_perf;
    bool started, holding, spare_cpu, wants_replay, knows_kernel_locks;
    double next_look_s, next_clock_s, observer_start_s;
    GArray *clocks;
    pid_t last_replayed;
    bool has_candidate;
    Sample candidate; /* to replay from; it points to the two below */
    ThreadExtras extras;
    uint8_t stack[DEEP_STACK_BYTES];
};

Profiler *profiler_create(const ProfilerOptions *options, const Machine *machine) {
    Profiler *profiler = g_new0(Profiler, 1);
    profiler->options = *options;
    profiler->costs = costs_for(machine);
    profiler->clocks = reals_create();
    aggregator_init(&profiler->aggregator, options->focus);
    Process *root = program_process(&profiler->aggregator.program, options->pid);
    if (!options->launched) process_refresh(root, options->pid, 0);
    schedule_init(&profiler->schedule, now_s());
    profiler->watch.cpus = CPU_COUNT(&profiler->schedule.allowed);
    profiler->replayer = replayer_create(&profiler->aggregator, machine, profiler->costs);
    const size_t stack_bytes = options->focus ? DEEP_STACK_BYTES : SAMPLED_STACK_BYTES;
    g_autoptr(GArray) threads = process_tree_threads(options->pid);
    profiler->perf = perf_sampler_open(threads, options->launched, !options->delayed, stack_bytes);
    if (!profiler->perf) profiler->no_perf = perf_refusal(errno);
    if (!profiler->perf && !options->no_stop)
        profiler->ptrace = ptrace_sampler_create(options->launched ? options->pid : 0, stack_bytes);
    return profiler;
}

void profiler_start(Profiler *profiler) {
    const bool from_birth = profiler->options.launched && !profiler->options.delayed;
    profiler->started = true;
    profiler->aggregator.start_s = profiler->schedule.topped_up_s = now_s();
    profiler->observer_start_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    watch_begin(&profiler->watch, &profiler->aggregator, from_birth);
    if (profiler->perf && !from_birth) perf_sampler_start(profiler->perf);
}

static void keep_candidate(Profiler *profiler, const Sample *sample) {
    profiler->has_candidate = true;
    profiler->candidate = *sample;
    profiler->candidate.stack = memcpy(profiler->stack, sample->stack, sample->stack_bytes);
    if (sample->extras) profiler->candidate.extras = memcpy(&profiler->extras, sample->extras, sizeof profiler->extras);
}

/* Threads take turns to be replayed, since sharing shows only between two of them. */
static void on_sample(void *context, const Sample *sample) {
    Profiler *profiler = context;
    if (!profiler->started || sample->time_s < profiler->aggregator.start_s) return;
    const InstructionStats *stats = fold_sample(&profiler->aggregator, sample);
    if (profiler->has_candidate && profiler->candidate.tid == sample->tid) profiler->has_candidate = false;
    if (!stats) return;
    schedule_note_sample(&profiler->schedule, stats->replays);
    const bool had_its_turn =
        sample->tid == profiler->last_replayed && profiler->watch.running > 1 && g_random_int_range(0, 8);
    if (profiler->wants_replay && !had_its_turn && now_s() - sample->time_s < STALE_S) keep_candidate(profiler, sample);
}

static void collect_samples(Profiler *profiler) {
    Program *program = &profiler->aggregator.program;
    if (profiler->perf) perf_sampler_drain(profiler->perf, program, on_sample, profiler);
    if (profiler->ptrace) profiler->holding = ptrace_sampler_collect(profiler->ptrace, program, on_sample, profiler);
}

static void keep_out_of_the_way(Profiler *profiler) {
    const cpu_set_t busy = program_busy_cpus(&profiler->aggregator.program);
    const Watch *watch = &profiler->watch; /* a thread that waits for a lock will want its CPU at any moment */
    profiler->spare_cpu =
        schedule_avoid(&profiler->schedule, &busy) && watch->running + watch->locked_out < watch->cpus;
}

/* With ptrace each look is also a sample, which costs the program some tens of microseconds. The interval varies so as
 * not to keep step with the program's own timers. */
static double look_interval_s(const Profiler *profiler, double age_s) {
    const double interval_s = profiler->ptrace ? (age_s < SLOW_DOWN_S       ? 0.0016
                                                  : age_s < 3 * SLOW_DOWN_S ? 0.005
                                                                            : 0.008)
                                               : (age_s < SLOW_DOWN_S ? 0.003 : 0.008);
    return interval_s * g_random_double_range(0.6, 1.4);
}

static void look(Profiler *profiler, double age_s) {
    const double start_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    watch_look(&profiler->watch, &profiler->aggregator);
    keep_out_of_the_way(profiler);
    const double cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start_s;
    const double share = (profiler->spare_cpu ? 4 : 1) * LOOK_COST_SHARE / (age_s < SLOW_DOWN_S ? 1 : 3);
    profiler->next_look_s = now_s() + fmax(look_interval_s(profiler, age_s), fmin(cost_s / share, 0.1));
    if (profiler->ptrace) ptrace_sampler_interrupt(profiler->ptrace, &profiler->aggregator.program);
}

static double observer_seconds(const Profiler *profiler) {
    return clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + replayer_sandbox_s(profiler->replayer);
}

/* With ptrace no samples are taken meanwhile. */
static ReplayLength replay_length(const Profiler *profiler) {
    const double least_s = FEWEST_USEFUL_STEPS * stepper_step_s;
    if (!profiler->spare_cpu) return (ReplayLength){fmax(0.003, least_s), 6000, 40000};
    return (ReplayLength){fmax(profiler->perf ? 0.02 : 0.01, least_s), 30000, MOST_REPLAY_STEPS};
}

static void replay(Profiler *profiler) {
    const double start_s = now_s(), spent_s = observer_seconds(profiler);
    replayer_run(profiler->replayer, &profiler->candidate, replay_length(profiler));
    profiler->last_replayed = profiler->candidate.tid;
    if (start_s >= profiler->next_clock_s) { /* the core is awake and at speed now, as the program's is */
        const double clock_hz = fmax(probe_clock_hz(), probe_clock_hz());
        g_array_append_val(profiler->clocks, clock_hz);
        profiler->next_clock_s = start_s + CLOCK_PROBE_INTERVAL_S * (1 + profiler->clocks->len / 16.0);
    }
    profiler->schedule.credit_s -= fmax(observer_seconds(profiler) - spent_s, 0);
}

/* Returns whether a replay is due and waits only for a fresh sample. */
static bool replay_if_due(Profiler *profiler, double age_s) {
    const bool fresh = profiler->has_candidate &&
                       (profiler->ptrace || !profiler->spare_cpu || now_s() - profiler->candidate.time_s < FRESH_S);
    if (fresh) replay(profiler);
    profiler->has_candidate = false;
    profiler->wants_replay = schedule_replay_due(&profiler->schedule, now_s(), age_s, profiler->spare_cpu) &&
                             profiler->aggregator.user_s >= FIRST_REPLAY_S && replayer_ready(profiler->replayer);
    return profiler->wants_replay && profiler->watch.running > 0;
}

double profiler_work(Profiler *profiler) {
    const double age_s = now_s() - profiler->aggregator.start_s;
    collect_samples(profiler);
    if (!profiler->started) return 0.02;
    if (profiler->holding && now_s() < profiler->next_look_s) return profiler->next_look_s - now_s();
    const bool eager = !profiler->holding && replay_if_due(profiler, age_s);
    if (profiler->perf && age_s > SLOW_DOWN_S) perf_sampler_slow_down(profiler->perf);
    if (profiler->perf && !profiler->knows_kernel_locks && profiler->watch.running > 1 &&
        profiler->aggregator.kernel_s > KERNEL_LOCKS_AFTER_S) {
        kernel_locks_load();
        profiler->knows_kernel_locks = true;
    }
    if (now_s() >= profiler->next_look_s) look(profiler, age_s);
    const double wait_s = profiler->next_look_s - now_s();
    return eager && profiler->perf && profiler->spare_cpu ? fmin(wait_s, FRESH_S / 2) : wait_s;
}

bool profiler_holds_threads(const Profiler *profiler) {
    return profiler->ptrace && ptrace_sampler_holds(profiler->ptrace);
}

bool profiler_release(Profiler *profiler) {
    profiler->wants_replay = false;
    collect_samples(profiler);
    return profiler->holding;
}

static void describe_method(Profiler *profiler, Profile *profile) {
    const ReplayResults *replays = replayer_results(profiler->replayer);
    const Aggregator *aggregator = &profiler->aggregator;
    profile->method = profiler->perf ? METHOD_PERF : profiler->ptrace ? METHOD_PTRACE : METHOD_NONE;
    profile->no_perf = g_strdup(profiler->no_perf);
    profile->no_stop = g_strdup(profiler->ptrace ? ptrace_sampler_obstacle(profiler->ptrace) : NULL);
    profile->no_replay = g_strdup(replays->replays ? NULL : replays->failure);
    profile->lost_samples = profiler->perf ? perf_sampler_lost(profiler->perf) : 0;
    profile->replays = replays->replays;
    profile->steps = replays->steps;
    profile->focus = g_strdup(profiler->options.focus);
    profile->costs = schema_copy(&costs_schema, profiler->costs);
    profile->observer_s = observer_seconds(profiler) - profiler->observer_start_s;
    profile->clock_hz = reals_quantile(profiler->clocks, 2.0 / 3);
    if (profile->method == METHOD_NONE) return;
    SampledEvent *event = schema_append(profile->events, &sampled_event_schema);
    *event = (SampledEvent){g_strdup(profiler->perf ? "cpu-clock" : "ptrace-stop"), aggregator->samples,
                            (aggregator->user_s + aggregator->kernel_s) * 1e9};
}

void profiler_finish(Profiler *profiler, const CpuTimes *times, Run *run) {
    Profile *profile = run->profile = schema_create(&profile_schema);
    describe_method(profiler, profile);
    const bool missed_faults = !faults_mark_registers && times->kernel_s > 2 * profiler->aggregator.kernel_s;
    const bool sees_kernel =
        profiler->perf ? perf_sampler_sees_kernel(profiler->perf) : profiler->ptrace && !missed_faults;
    const Scales scales = scale_to_cpu_times(times, &profiler->aggregator, &profiler->watch, sees_kernel, profile);
    summarise_loops(&profiler->aggregator, replayer_results(profiler->replayer)->rates, &scales, profile);
    summarise_places(&profiler->aggregator, &scales, profile);
    summarise_activities(&profiler->aggregator, &scales, profile);
    if (!profiler->options.no_call_tree) run->call_tree = summarise_calls(&profiler->aggregator, &scales);
    profiler_destroy(profiler);
}

void profiler_destroy(Profiler *profiler) {
    if (profiler->perf) perf_sampler_close(profiler->perf);
    if (profiler->ptrace) ptrace_sampler_destroy(profiler->ptrace);
    replayer_destroy(profiler->replayer);
    schedule_deinit(&profiler->schedule);
    aggregator_deinit(&profiler->aggregator);
    schema_destroy(&costs_schema, profiler->costs);
    g_array_unref(profiler->clocks);
    g_free(profiler->no_perf);
    g_free(profiler);
}
