/* Samples from ptrace stops, where perf events are refused. No record comes from the kernel, so threads, execs and
 * mappings are all found in /proc. */
#include "record/source.h"

#include "linux/clock.h"
#include "linux/signal_forwarding.h"
#include "process/thread_scan.h"
#include "replay/replay_budget.h"
#include "sampling/ptrace_sampler.h"

#define LOOK_COST_SHARE 0.2 /* of one CPU */
#define LONGEST_PAUSE_S 0.1
#define MAPPINGS_INTERVAL_S 0.1
#define RELEASE_PATIENCE_S 1.0 /* for a thread that was asked to stop; cpuwhy's exit releases it too */

typedef struct {
    FeedSetup setup;
    Program *program;
    PtraceSampler *sampler;
    GHashTable *chosen; /* the threads' ids, if they are the only ones to sample; or NULL */
    double interval_s, next_look_s;
    ReplayBudget schedule; /* on the program's CPU, cpuwhy would see it mostly where it gives way: in system calls */
} StopFeed;

static bool is_chosen(const StopFeed *feed, const Thread *thread) {
    return !feed->chosen || g_hash_table_contains(feed->chosen, GINT_TO_POINTER(thread->tid));
}

static void adopt(StopFeed *feed, pid_t tid) {
    Thread *thread = sink_adopt(feed->setup.sink, tid);
    if (!thread) return;
    if (feed->chosen) g_hash_table_add(feed->chosen, GINT_TO_POINTER(tid));
    task_schedule(thread->process->pid, tid, &thread->first);
    if (feed->setup.waits) wait_tracker_adopt(feed->setup.waits, thread);
}

static void *feed_open(const FeedSetup *setup, GError **error) {
    const GArray *event_targets = setup->target->event_targets;
    if (g_array_index(event_targets, EventTarget, 0).cpu >= 0) {
        fail(error, "cannot sample whole CPUs: %s", setup->capture->no_perf);
        return NULL;
    }
    const struct perf_event_attr *timer = &((const Event *)setup->events->pdata[0])->attr;
    StopFeed *feed = g_new(StopFeed, 1);
    *feed = (StopFeed){*setup, &setup->sink->aggregator.program,
                       ptrace_sampler_create(setup->launched, MIN(timer->sample_stack_user, DEEP_STACK_BYTES)),
                       setup->target->inherit ? NULL : g_hash_table_new(NULL, NULL), 1.0 / timer->sample_freq};
    schedule_init(&feed->schedule, now_s());
    if (setup->launched) program_process(feed->program, setup->launched);
    for (guint i = 0; !setup->launched && i < event_targets->len; i++)
        adopt(feed, g_array_index(event_targets, EventTarget, i).thread);
    return feed;
}

/* Brings the file up to date on a thread, before a stack of its is written; `pc` is where that starts, or 0. */
static void introduce(const StopFeed *feed, Thread *thread, uint64_t pc) {
    PerfDataSink *sink = feed->setup.sink;
    Process *process = thread->process;
    ptrace_sampler_notice_exec(feed->program, thread);
    const bool by_exec = process->transcribed_image && process->transcribed_image != process->image;
    if (by_exec && feed->setup.waits) wait_tracker_before_exec(feed->setup.waits, process->pid);
    process->transcribed_image = process->image;
    TaskStatus status;
    if (by_exec && task_status(process->pid, thread->tid, &status))
        g_strlcpy(thread->name, status.name, sizeof thread->name);
    const char *name = g_intern_string(thread->name);
    if (by_exec || name != thread->transcribed_name) sink_add_name(sink, thread, name, by_exec);
    thread->transcribed_name = name;
    if (pc) sink_add_mappings(sink, thread, maps_find(process->transcribed, pc) ? MAPPINGS_INTERVAL_S : 0);
}

/* In the order of a perf sample, which is found by reading back the values 0, 1, 2 and so on. */
static PerfRegisters pack_registers(const Registers *registers, uint64_t values[64]) {
    Registers order;
    for (int i = 0; i < 64; i++) values[i] = i;
    registers_from_sample(values, &order);
    values[order.flags] = registers->flags;
    for (int i = 0; i < register_roles.count; i++) values[order.general[i]] = registers->general[i];
    values[order.pc] = registers->pc;
    return (PerfRegisters){PERF_SAMPLE_REGS_ABI_64,
                           sampled_register_mask,
                           {(const uint8_t *)values, __builtin_popcountll(sampled_register_mask)}};
}

/* Time in the kernel goes to the instruction that entered it, whose registers say nothing of what it accessed. */
static void take_sample(void *context, const Sample *sample) {
    const StopFeed *feed = context;
    if (!(sample->seconds > 0)) return;
    Thread *thread = program_thread(feed->program, sample->pid, sample->tid);
    introduce(feed, thread, sample->registers.pc);
    CallChain chain;
    chain_of_stack(&chain, thread->process->space, &sample->registers, sample->stack, sample->stack_bytes);
    uint64_t values[64];
    PerfRecord record = {
        PERF_RECORD_SAMPLE,
        PERF_RECORD_MISC_USER,
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = sample->cpu,
        .time = llround(sample->time_s * 1e9),
        .sample = {sample->registers.pc, .period = llround(sample->seconds * 1e9), .chain = chain_words(&chain)}};
    if (sample->kind == SAMPLE_USER) record.sample.user_registers = pack_registers(&sample->registers, values);
    sink_add_sample(feed->setup.sink, 0, &record);
    ((CapturedEvent *)feed->setup.capture->events->pdata[0])->samples++;
    if (feed->setup.waits) wait_tracker_sampled(feed->setup.waits, sample->tid, &chain);
}

static void on_blocked(void *context, Thread *thread, const TaskCall *call, char state) {
    const StopFeed *feed = context;
    if (!feed->setup.waits || !is_chosen(feed, thread)) return;
    introduce(feed, thread, call->pc);
    wait_tracker_blocked(feed->setup.waits, thread, call, state);
}

/* The interval varies so as not to keep step with the program's own timers. */
static void look(StopFeed *feed) {
    const double now = now_s(), spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    feed->setup.sink->time_ns = now_ns();
    thread_scan(feed->program, now, on_blocked, feed);
    const double cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s;
    FOR_EACH_VALUE (Thread, thread, feed->program->threads) {
        thread->running &= is_chosen(feed, thread);
        if (thread->running && !thread->transcribed_name) introduce(feed, thread, 0);
    }
    const cpu_set_t busy = program_busy_cpus(feed->program);
    schedule_avoid(&feed->schedule, &busy);
    if (feed->setup.waits) wait_tracker_tally(feed->setup.waits, now);
    feed->next_look_s =
        now + fmax(feed->interval_s, fmin(cost_s / LOOK_COST_SHARE, LONGEST_PAUSE_S)) * g_random_double_range(0.6, 1.4);
    ptrace_sampler_interrupt(feed->sampler, feed->program);
}

static void feed_work(void *state) {
    StopFeed *feed = state;
    const bool holding = ptrace_sampler_collect(feed->sampler, feed->program, take_sample, feed);
    if (!holding && now_s() >= feed->next_look_s) look(feed);
}

static bool feed_holds_thread(const void *state) {
    return ptrace_sampler_holds(((const StopFeed *)state)->sampler);
}

static void feed_await(void *state) {
    const StopFeed *feed = state;
    signals_await_children(feed_holds_thread(feed) ? feed->interval_s : feed->next_look_s - now_s());
}

static void feed_close(void *state) {
    StopFeed *feed = state;
    for (const double end_s = now_s() + RELEASE_PATIENCE_S;
         ptrace_sampler_collect(feed->sampler, feed->program, take_sample, feed) && now_s() < end_s;)
        signals_await_children(0.001);
    const char *obstacle = ptrace_sampler_obstacle(feed->sampler);
    if (obstacle) texts_add(feed->setup.warnings, "Some threads were not sampled: %s.", obstacle);
    schedule_deinit(&feed->schedule);
    ptrace_sampler_destroy(feed->sampler);
    g_clear_pointer(&feed->chosen, g_hash_table_unref);
    g_free(feed);
}

const Feed stop_feed = {feed_open, feed_work, feed_await, feed_holds_thread, feed_close};
