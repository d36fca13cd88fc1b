#include "profile/collector.h"

#include "linux/clock.h"
#include "linux/signal_forwarding.h"
#include "runtimes/launch_site.h"
#include "sampling/observer_affinity.h"

#define BRIEF_S 0.05 /* of CPU time: a process that has had more and few samples was not too brief for them */
#define STALE_MAPPINGS_S 0.1
#define LONGEST_LOOK_S 0.01
#define LONGEST_CROWDED_LOOK_S 0.0002
#define PAUSE_BEFORE_START_S 0.02

enum { RUNNING_POLLED_A_CPU = 6, FEWEST_RUNNING_POLLED = 48 };

struct Collector {
    CollectorOptions options;
    Program *program;
    Sampler *sampler;
    StackWalker *walker;
    RoleCache *roles;
    WaitTracker *waits;    /* from the start to the finish */
    GHashTable *unsampled; /* Unsampled, by process id */
    ObserverAffinity observer;
    Pacer pacer;
    CollectorStatus status;
    double next_look_s, next_work_s;
    double spent_s; /* of this thread's CPU time, at the last work */
    int still_cpu;
};

typedef struct {
    double running_s, sampled_s;
} Unsampled;

static Unsampled *unsampled_of(const Collector *collector, const Process *process) {
    Unsampled *times = g_hash_table_lookup(collector->unsampled, GINT_TO_POINTER(process->pid));
    if (!times) g_hash_table_insert(collector->unsampled, GINT_TO_POINTER(process->pid), times = g_new0(Unsampled, 1));
    return times;
}

void collector_walk(Collector *collector, Thread *thread, StackWalk *walk) {
    stack_walk(collector->walker, thread, walk);
}

/* The user's part of the kernel's chain starts with its marker and the pc. */
static void set_links(StackWalk *walk, PerfWords chain) {
    size_t at = 0;
    while (at < chain.count && perf_word(chain, at) != PERF_CONTEXT_USER) at++;
    if (at + 2 >= chain.count) return;
    walk->links = (const uint64_t *)chain.bytes + at + 2;
    walk->link_count = chain.count - at - 2;
}

static void take_sample(void *context, const Sample *sample) {
    Collector *collector = context;
    const CollectorClient *client = &collector->options.client;
    Thread *thread = sample->thread;
    if (!collector->waits || (sample->time_s < collector->pacer.start_s && collector->options.sampling.delayed)) return;
    const uint64_t pc =
        sample->kind == SAMPLE_USER && sample->record ? sample->record->sample.ip : sample->registers.pc;
    /* A JIT compiler reserves its range long before it makes a part of it executable. */
    if (thread && pc && !space_code(thread->process->space, pc).module)
        process_refresh(thread->process, thread->tid, FRESH_MAPPINGS_S);
    uint64_t frames[MOST_FRAMES];
    StackWalk walk = {.still = sample->still, .frames = frames, .capacity = G_N_ELEMENTS(frames)};
    if (thread && sample->registers.known && (sample->stack_bytes || !collector->options.sampling.events)) {
        walk.unwinder = unwinder_begin(thread->process->space, &sample->registers, sample->stack, sample->stack_bytes);
        if (sample->record) set_links(&walk, sample->record->sample.chain);
        stack_walk(collector->walker, thread, &walk);
        /* With no records of mappings, a caller may be in a library that no sample has yet been in. */
        if (!sample->record && !walk.unwinder.at_root) process_refresh(thread->process, thread->tid, STALE_MAPPINGS_S);
    }
    if (thread && sample->kind != SAMPLE_FAULT) {
        thread->cpu = sample->cpu;
        thread->sampled_s = sample->time_s;
        unsampled_of(collector, thread->process)->sampled_s += sample->seconds;
        wait_tracker_sampled(thread, frames, walk.depth, sample->stopped_s);
        pacer_note_sample(&collector->pacer, sample, &walk);
        if (process_runtime(thread->process)) collector->still_cpu = sample->cpu;
    }
    client->sample(client->context, sample, walk.depth ? &walk : NULL);
}

static void take_wait(void *context, const WaitSample *wait) {
    const Collector *collector = context;
    const CollectorClient *client = &collector->options.client;
    if (wait->thread) unsampled_of(collector, wait->thread->process)->running_s += wait->note->running_ns * 1e-9;
    if (client->wait) client->wait(client->context, wait);
}

/* A timer's first sample comes only after a whole period, and ptrace leaves young processes alone. */
static void account_for_end(Collector *collector, Thread *last) {
    const Unsampled times = *unsampled_of(collector, last->process);
    g_hash_table_remove(collector->unsampled, GINT_TO_POINTER(last->process->pid));
    if (times.running_s > BRIEF_S || times.running_s <= times.sampled_s) return;
    uint64_t frames[MOST_FRAMES];
    StackWalk walk = {.frames = frames, .capacity = G_N_ELEMENTS(frames)};
    launch_site_add(last->process, &walk);
    const Sample sample = {SAMPLE_BRIEF, last, last->cpu, now_s(), times.running_s - times.sampled_s};
    collector->options.client.sample(collector->options.client.context, &sample, &walk);
}

static void take_record(void *context, const PerfRecord *record) {
    Collector *collector = context;
    const CollectorClient *client = &collector->options.client;
    if (collector->waits && client->wait) wait_tracker_follow(collector->waits, record);
    Thread *ended = record->type == PERF_RECORD_EXIT ? program_find_thread(collector->program, record->task.tid) : NULL;
    if (ended && ended->process->live_threads == 1) account_for_end(collector, ended);
    if (collector->options.sampling.switches ||
        (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE))
        client->record(client->context, record);
}

static bool open_sampler(Collector *collector, GError **error) {
    const CollectorOptions *options = &collector->options;
    Sampler base = {
        .options = options->sampling, .program = collector->program, .handle = take_sample, .context = collector};
    base.options.switches |= options->client.wait != NULL;
    base.pace = collector->pacer.pace = options->sampling.launched ? PACE_FAST : PACE_MEDIUM;
    g_autoptr(GError) failure = NULL;
    bool refused = options->sampling.method == METHOD_PTRACE;
    if (!refused && (collector->sampler = perf_sampler_open(&base, &refused, &failure))) return true;
    collector->status.no_perf = failure ? g_intern_string(failure->message) : NULL;
    if (!refused) collector->status.obstacle = collector->status.no_perf;
    base.options.method = refused && options->may_stop ? METHOD_PTRACE : METHOD_NONE;
    if (base.options.method == METHOD_NONE && !options->may_do_without)
        return fail(error, "cannot sample: %s", collector->status.no_perf);
    collector->sampler =
        base.options.method == METHOD_PTRACE ? ptrace_sampler_open(&base, error) : null_sampler_open(&base);
    for (guint i = 0; !base.options.launched && i < base.options.threads->len; i++)
        program_adopt(collector->program, g_array_index(base.options.threads, pid_t, i));
    return collector->sampler;
}

Collector *collector_open(Program *program, const CollectorOptions *options, GError **error) {
    Collector *collector = g_new(Collector, 1);
    *collector =
        (Collector){*options, program, .walker = stack_walker_create(program->modules),
                    .roles = role_cache_create(NULL), .unsampled = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    program->listener = take_record;
    program->listener_context = collector;
    const pid_t first = g_array_index(options->sampling.threads, pid_t, 0);
    if (options->sampling.launched) program_thread(program, first, first);
    if (open_sampler(collector, error)) return collector;
    collector_close(collector);
    return NULL;
}

void collector_close(Collector *collector) {
    if (collector->sampler) {
        collector_finish(collector);
        collector->sampler->kind->destroy(collector->sampler);
    }
    collector->program->listener = NULL;
    g_hash_table_remove_all(collector->program->threads);
    g_hash_table_remove_all(collector->program->processes);
    stack_walker_destroy(collector->walker);
    role_cache_destroy(collector->roles);
    g_hash_table_unref(collector->unsampled);
    g_free(collector);
}

static void ignore_poll(void *context G_GNUC_UNUSED, Thread *thread G_GNUC_UNUSED,
                        const ThreadPoll *poll G_GNUC_UNUSED) {}

static void scan(const Collector *collector, int most_running) {
    const bool tracks = collector->waits && collector->options.client.wait;
    const ThreadScan scan = {!collector->sampler->sends_records, collector->options.sampling.inherit, most_running,
                             tracks ? wait_tracker_polled : ignore_poll, collector->waits};
    thread_scan(collector->program, &scan);
    if (tracks) wait_tracker_scanned(collector->waits);
}

void collector_start(Collector *collector) {
    const CollectorOptions *options = &collector->options;
    Sampler *sampler = collector->sampler;
    const bool from_birth = options->sampling.launched && !options->sampling.delayed;
    if (!from_birth) sampler->kind->work(sampler);
    if (!from_birth && !sampler->sends_records) scan(collector, G_MAXINT);
    observer_init(&collector->observer, sampler->helper);
    collector->pacer = (Pacer){cpus_count(&collector->observer.allowed),
                               !options->sampling.launched,
                               now_s(),
                               .every_wait = options->every_wait || options->sampling.switches,
                               .rated_s = now_s(),
                               .pace = collector->pacer.pace};
    collector->waits = wait_tracker_create(&(WaitTrackerOptions){collector->program, collector->walker,
                                                                 collector->roles, from_birth || !options->client.wait,
                                                                 options->every_wait, take_wait, collector});
    sampler->kind->start(sampler);
}

static void look(Collector *collector) {
    Sampler *sampler = collector->sampler;
    Pacer *pacer = &collector->pacer;
    const double spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    if (sampler->sends_switches)
        wait_tracker_look(collector->waits, pacer_is_crowded(pacer) ? LONGEST_CROWDED_LOOK_S : LONGEST_LOOK_S);
    else
        scan(collector, MAX(RUNNING_POLLED_A_CPU * pacer->cpus, FEWEST_RUNNING_POLLED));
    collector->next_look_s =
        now_s() + pacer_look_interval_s(pacer, sampler, clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s);
}

/* A runtime whose frames are on the heap can be read only while its thread stands still. Without ptrace, that is while
 * cpuwhy has its CPU. With ptrace, a thread that takes turns with another program would be found asleep whenever cpuwhy
 * had taken that one's CPU. */
static void choose_cpu(Collector *collector) {
    if (pacer_is_crowded(&collector->pacer)) observer_hurry(&collector->observer);
    if (collector->sampler->wants_still)
        observer_join(&collector->observer, collector->still_cpu);
    else if (!collector->sampler->sends_records && pacer_is_switching(&collector->pacer))
        observer_join_any(&collector->observer, collector->program);
    else
        observer_avoid(&collector->observer, collector->program);
}

/* Stops are asked for straight after a scan, while the threads that it found running still are. */
void collector_work(Collector *collector) {
    Sampler *sampler = collector->sampler;
    const bool needs_looks = (!sampler->sends_records || collector->options.client.wait) && collector->waits;
    const bool look_is_due = needs_looks && now_s() >= collector->next_look_s;
    if (look_is_due && !sampler->sends_records) look(collector);
    const double began_s = now_s();
    collector->next_work_s = fmin(sampler->kind->work(sampler), began_s + PAUSE_BEFORE_START_S);
    const double spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    pacer_charge(&collector->pacer, sampler->wants_still ? spent_s - collector->spent_s : now_s() - began_s);
    collector->spent_s = spent_s;
    if (!needs_looks) return;
    pacer_update(&collector->pacer, wait_tracker_concurrency(collector->waits), sampler);
    if (look_is_due && sampler->sends_records) look(collector);
    if (look_is_due || sampler->wants_still) choose_cpu(collector);
    if (!pacer_looks_in_passing(&collector->pacer, sampler))
        collector->next_work_s = fmin(collector->next_work_s, collector->next_look_s);
}

void collector_await(Collector *collector, double most_s) {
    const double timeout_s = fmin(collector->next_work_s - now_s(), most_s);
    if (collector->sampler->must_be_prompt)
        signals_await(collector->sampler->alarms, timeout_s);
    else
        signals_await_children(timeout_s);
}

void collector_finish(Collector *collector) {
    Sampler *sampler = collector->sampler;
    if (!collector->waits) return;
    sampler->kind->finish(sampler);
    if (collector->options.client.wait && !sampler->sends_switches) scan(collector, G_MAXINT);
    collector->status.concurrency = *wait_tracker_concurrency(collector->waits);
    collector->status.calls_hidden = wait_tracker_finish(g_steal_pointer(&collector->waits));
    observer_deinit(&collector->observer);
}

CollectorStatus collector_status(const Collector *collector) {
    const Sampler *sampler = collector->sampler;
    CollectorStatus status = collector->status;
    status.method = sampler->options.method;
    status.obstacle = sampler->obstacle ?: status.obstacle;
    status.sees_kernel = sampler->sees_kernel;
    status.exact_times = sampler->sends_switches && !sampler->lost;
    status.slowed_hz = sampler->slowed_hz;
    status.lost = sampler->lost;
    status.throttles = sampler->throttles;
    if (collector->waits) status.concurrency = *wait_tracker_concurrency(collector->waits);
    status.runtime_problems = stack_walker_problems(collector->walker);
    return status;
}

const Pacer *collector_pacer(const Collector *collector) {
    return &collector->pacer;
}

Tracer collector_tracer(const Collector *collector) {
    return collector->sampler->options.method == METHOD_PTRACE ? collector->sampler->options.tracer : (Tracer){0};
}

double collector_helper_s(const Collector *collector) {
    return collector->sampler->helper ? fmax(process_cpu_s(collector->sampler->helper), 0) : 0;
}
