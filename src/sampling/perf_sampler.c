/* Samples through perf events. */
#include "count/trial.h"
#include "linux/clock.h"
#include "linux/perf_rings.h"
#include "linux/sysroot.h"
#include "process/thread_scan.h"
#include "sampling/event_choice.h"
#include "sampling/perf_events.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#define RING_BYTES (1 * MIB)
#define RING_BYTES_WITH_STACKS (4 * MIB)
#define LONGEST_PAUSE_S 0.02 /* the files that a process maps are best opened while it lives */
#define PAUSE_WITHOUT_ALARMS_S 0.004
#define STILL_WITHIN_S 0.00005 /* from the interrupt to the switch */
#define TWIN_LINGERS_S 0.1     /* among a build's processes, the wish for it comes and goes */
#define STILL_FOR_S 0.0005     /* after which another CPU may well have taken the thread */

enum { SPARE_DESCRIPTORS = 32, SWITCH_RECORD_BYTES = 40 };

typedef struct {
    Sampler base;
    GPtrArray *events;
    GArray *threads; /* those of the options that there are descriptors for */
    bool frugal;     /* there are too few for more than the tracker and one timer */
    PerfRings *rings;
    Event *refused; /* the last that could not be opened */
    bool started, lost_alarms;
    Pace pace;
    bool on_twin;
    double wanted_twin_s;
} PerfSampler;

static bool is_twin(const PerfSampler *sampler, int index) {
    return sampler->base.options.with_twin && index == EVENT_TWIN;
}

static bool is_wanted(const PerfSampler *sampler, int index) {
    if (is_twin(sampler, index)) return !sampler->frugal;
    if (index == EVENT_SWITCHES) return sampler->base.options.switches && !sampler->frugal;
    const bool is_for_a_start = index == EVENT_FIRST_SAMPLED + PACE_FAST || index == EVENT_FIRST_SAMPLED + PACE_CROWD;
    if (is_for_a_start && !sampler->base.options.events && !sampler->base.options.launched) return false;
    return index == EVENT_TRACKER || sampler->base.options.events || !sampler->frugal ||
           index == EVENT_FIRST_SAMPLED + PACE_MEDIUM;
}

static bool is_on(const PerfSampler *sampler, int index) {
    if (is_twin(sampler, index)) return false;
    return index < EVENT_FIRST_SAMPLED || sampler->base.options.events ||
           index == EVENT_FIRST_SAMPLED + (int)sampler->pace;
}

static int open_event(void *context, const PerfEventSlot *slot) {
    PerfSampler *sampler = context;
    const SamplerOptions *options = &sampler->base.options;
    Event *event = sampler->events->pdata[slot->event];
    const int asked = is_twin(sampler, slot->event) ? 0 : slot->event - EVENT_FIRST_SAMPLED;
    const bool fits =
        asked < 0 || ((!options->cpus || cpus_has(options->cpus, slot->cpu)) && sampling_fits_cpu(event, slot->cpu));
    errno = ENODEV;
    if (!fits || !is_wanted(sampler, slot->event)) return -1;
    const int leader = asked >= 0 && options->events ? sampling_leader(options->events, asked) : -1;
    const bool at_once = slot->event == EVENT_TRACKER || (!options->delayed && is_on(sampler, slot->event));
    const Opening opening = {slot->tid, slot->cpu,
                             .leader = leader < 0 ? -1 : slot->earlier[EVENT_FIRST_SAMPLED + leader],
                             .from_exec = options->launched && at_once, .inherit = options->inherit};
    event->attr.read_format = ((Event *)sampler->events->pdata[EVENT_TRACKER])->attr.read_format;
    int descriptor = event_open(event, &opening);
    if (descriptor < 0 && errno == EINVAL && slot->event == EVENT_TRACKER) {
        event->attr.read_format = 0; /* lost records can be counted only since Linux 6.0 */
        descriptor = event_open(event, &opening);
    }
    sampler->refused = descriptor < 0 ? event : NULL;
    return descriptor;
}

static int64_t descriptors_a_thread(const PerfSampler *sampler) {
    g_autoptr(Cpus) online = cpus_online();
    int64_t events = 0;
    for (guint i = 0; i < sampler->events->len; i++) events += is_wanted(sampler, (int)i);
    return MAX(events * cpus_count(online), 1);
}

static int busier_first(const void *a, const void *b, void *times) {
    return larger_first(GPOINTER_TO_SIZE(g_hash_table_lookup(times, GINT_TO_POINTER(*(const pid_t *)a))),
                        GPOINTER_TO_SIZE(g_hash_table_lookup(times, GINT_TO_POINTER(*(const pid_t *)b))));
}

static void keep_busiest(GArray *threads, guint count) {
    g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++) {
        const pid_t tid = g_array_index(threads, pid_t, i);
        TaskSchedule schedule = {0};
        task_schedule(tid, tid, &schedule);
        g_hash_table_insert(times, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(schedule.running_s * 1e6));
    }
    g_array_sort_with_data(threads, busier_first, times);
    g_array_set_size(threads, count);
}

/* Each event takes a descriptor for each thread on each CPU. */
static void fit_descriptors(PerfSampler *sampler) {
    struct rlimit limit = {0};
    perf_allow_many_events();
    getrlimit(RLIMIT_NOFILE, &limit);
    g_autoptr(GPtrArray) used = sysroot_list("/proc/self/fd");
    const int64_t room = (int64_t)MIN(limit.rlim_cur, INT_MAX) - used->len - SPARE_DESCRIPTORS,
                  wanted = sampler->threads->len;
    sampler->frugal = wanted * descriptors_a_thread(sampler) > room;
    if (sampler->frugal) sampler->pace = PACE_MEDIUM;
    const int64_t each = descriptors_a_thread(sampler), most = each > 0 ? MAX(room / each, 1) : wanted;
    if (wanted <= most) return;
    keep_busiest(sampler->threads, most);
    g_autofree char *text =
        g_strdup_printf("ulimit -n leaves room for only the %d busiest of its %d threads", (int)most, (int)wanted);
    sampler->base.obstacle = g_intern_string(text);
}

static bool explain_failure(const PerfSampler *sampler, bool *refused, GError **error) {
    const int cause = errno;
    const pid_t first = g_array_index(sampler->threads, pid_t, 0);
    const bool forbidden = cause == EACCES || cause == EPERM;
    *refused = sampler->refused && cause != EMFILE && cause != ENFILE && cause != ESRCH;
    if (!sampler->refused)
        return fail(error, "ulimit -l leaves no room for the kernel's buffers (%s)", g_strerror(cause));
    if (cause == EMFILE || cause == ENFILE)
        return fail(error, "ulimit -n leaves no room for the events of even one thread");
    if (cause == ESRCH || cause == ENODEV) return fail(error, "the program has ended");
    struct perf_event_attr own = sampler->refused->attr;
    const int trial = forbidden && first > 0 ? perf_kernel->open(&own, 0, -1, -1, 0) : -1;
    if (trial >= 0) perf_kernel->close(trial);
    if (trial >= 0) return fail(error, "another user's process, or a setuid one, needs CAP_PERFMON");
    event_explain(sampler->refused, cause, &(Opening){.cpu = first < 0 ? 0 : -1});
    return fail(error, "%s", sampler->refused->reason);
}

static void adopt(Program *program, const GArray *threads) {
    for (guint i = 0; i < threads->len; i++) program_adopt(program, g_array_index(threads, pid_t, i));
}

static void adopt_everything(Program *program) {
    g_autoptr(GPtrArray) names = sysroot_list("/proc");
    FOR_EACH (const char, name, names) {
        g_autoptr(GArray) threads = process_threads((pid_t)g_ascii_strtoll(name, NULL, 10));
        adopt(program, threads);
    }
}

static void start(Sampler *base) {
    PerfSampler *sampler = (PerfSampler *)base;
    sampler->started = true;
    if (base->options.launched && !base->options.delayed) return;
    if (!sampler->frugal) sampler->pace = base->pace;
    for (guint i = EVENT_SWITCHES; i < sampler->events->len; i++)
        if (is_on(sampler, (int)i)) perf_rings_control(sampler->rings, (int)i, PERF_EVENT_IOC_ENABLE);
}

/* A sample in the kernel may be of a thread that has already been reported ended, so it adds none to the program. */
static Thread *thread_of(const PerfSampler *sampler, const PerfRecord *record, bool in_kernel) {
    Program *program = sampler->base.program;
    return in_kernel || record->pid <= 0 ? program_find_thread(program, record->tid)
                                         : program_thread(program, record->pid, record->tid);
}

/* If cpuwhy woke on the thread's own CPU, it took that CPU on the way back from the very interrupt. */
static bool is_still(const PerfSampler *sampler, const PerfRecord *record) {
    if (!sampler->base.wants_still || sched_getcpu() != record->cpu || now_s() - record->time * 1e-9 > STILL_FOR_S)
        return false;
    if (!sampler->base.sends_switches) return now_s() - record->time * 1e-9 < 2 * STILL_WITHIN_S;
    uint8_t rest[SWITCH_RECORD_BYTES];
    const PerfBytes bytes = {rest, perf_rings_copy_rest(sampler->rings, rest, sizeof rest)};
    PerfRecord next;
    return bytes.size == sizeof rest &&
           perf_record_decode(&((Event *)sampler->events->pdata[EVENT_SWITCHES])->attr, bytes, &next, NULL) &&
           next.type == PERF_RECORD_SWITCH && next.tid == record->tid &&
           (next.time - record->time) * 1e-9 < STILL_WITHIN_S;
}

static void take_sample(const PerfSampler *sampler, int event, const PerfRecord *record) {
    const PerfRegisters *registers = &record->sample.user_registers;
    const bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    const bool timed = perf_attr_is_clock(&((const Event *)sampler->events->pdata[event])->attr);
    Sample sample = {.kind = event == EVENT_TRACKER ? SAMPLE_FAULT
                             : in_kernel            ? SAMPLE_KERNEL
                                                    : SAMPLE_USER,
                     .thread = thread_of(sampler, record, in_kernel),
                     .cpu = record->cpu,
                     .time_s = record->time * 1e-9,
                     .seconds = timed ? record->sample.period * 1e-9 : 0,
                     .narrow = registers->abi == PERF_SAMPLE_REGS_ABI_32,
                     .still = is_still(sampler, record),
                     .kernel_pc = in_kernel ? record->sample.ip : 0,
                     .stack = record->sample.stack.bytes,
                     .stack_bytes = record->sample.stack.size,
                     .event =
                         sampler->base.options.events && !is_twin(sampler, event) ? event - EVENT_FIRST_SAMPLED : 0,
                     .record = record};
    if (registers->abi != PERF_SAMPLE_REGS_ABI_NONE && registers->mask == sampled_register_mask)
        registers_from_sample((const uint64_t *)registers->values.bytes, &sample.registers);
    sample.unbroken =
        sample.thread && fabs(sample.time_s - sample.thread->sampled_s - sample.seconds) < sample.seconds / 4;
    sampler->base.handle(sampler->base.context, &sample);
}

static void take_other(Sampler *base, const PerfRecord *record) {
    if (record->type == PERF_RECORD_FORK && !base->options.inherit) return; /* nothing more will be heard of it */
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        base->lost += (int64_t)record->lost;
    base->throttles += record->type == PERF_RECORD_THROTTLE;
    program_follow(base->program, record);
}

static void take_record(void *context, int event, const struct perf_event_header *header) {
    PerfSampler *sampler = context;
    PerfRecord record;
    const PerfBytes bytes = {(const uint8_t *)header, header->size};
    if (!perf_record_decode(&((const Event *)sampler->events->pdata[event])->attr, bytes, &record, NULL)) return;
    if (record.type == PERF_RECORD_SAMPLE)
        take_sample(sampler, event, &record);
    else
        take_other(&sampler->base, &record);
}

static void choose_twin(PerfSampler *sampler) {
    if (sampler->base.wants_still) sampler->wanted_twin_s = now_s();
    const bool wanted =
        sampler->base.wants_still || (sampler->on_twin && now_s() - sampler->wanted_twin_s < TWIN_LINGERS_S);
    if (wanted == sampler->on_twin) return;
    sampler->on_twin = wanted;
    perf_rings_control(sampler->rings, wanted ? EVENT_FIRST_SAMPLED : EVENT_TWIN, PERF_EVENT_IOC_DISABLE);
    perf_rings_control(sampler->rings, wanted ? EVENT_TWIN : EVENT_FIRST_SAMPLED, PERF_EVENT_IOC_ENABLE);
    const uint64_t rate = ((const Event *)sampler->events->pdata[EVENT_TWIN])->attr.sample_freq;
    if (rate != ((const Event *)sampler->events->pdata[EVENT_FIRST_SAMPLED])->attr.sample_freq)
        sampler->base.slowed_hz = (int)rate;
}

/* Each fork copies every event, even one that is off, so those that will not be needed again are closed. */
static void heed_caller(PerfSampler *sampler) {
    Sampler *base = &sampler->base;
    if (base->sends_switches && !base->wants_switches) {
        perf_rings_drop(sampler->rings, EVENT_SWITCHES);
        base->sends_switches = false;
    }
    if (base->options.with_twin && !sampler->frugal) choose_twin(sampler);
    if (base->options.events || sampler->frugal || base->pace == sampler->pace) return;
    perf_rings_control(sampler->rings, EVENT_FIRST_SAMPLED + (int)sampler->pace, PERF_EVENT_IOC_DISABLE);
    sampler->pace = base->pace;
    perf_rings_control(sampler->rings, EVENT_FIRST_SAMPLED + (int)sampler->pace, PERF_EVENT_IOC_ENABLE);
    perf_rings_drop(sampler->rings, EVENT_FIRST_SAMPLED + PACE_FAST);
}

/* A ring's alarm is one thread's event, and rings without end once that thread has gone. */
static void drop_dead_alarms(PerfSampler *sampler) {
    GArray *alarms = sampler->base.alarms;
    for (guint i = alarms->len; i--;) {
        if (!(g_array_index(alarms, struct pollfd, i).revents & ~POLLIN)) continue;
        g_array_remove_index_fast(alarms, i);
        sampler->lost_alarms = true;
    }
}

static double work(Sampler *base) {
    PerfSampler *sampler = (PerfSampler *)base;
    if (sampler->started) heed_caller(sampler);
    drop_dead_alarms(sampler);
    perf_rings_drain(sampler->rings, take_record, sampler);
    base->must_be_prompt = base->options.events || base->wants_prompt;
    return now_s() + (sampler->lost_alarms ? PAUSE_WITHOUT_ALARMS_S : LONGEST_PAUSE_S);
}

/* The kernel tells of lost records only before the next one that fits, so the last loss has to be asked for. */
static void take_last_loss(PerfSampler *sampler) {
    int64_t lost = -sampler->base.lost;
    FOR_EACH (const Event, event, sampler->events) {
        const GArray *descriptors = perf_rings_descriptors(sampler->rings, (int)event_index);
        struct {
            RawCount count;
            uint64_t lost;
        } reading;
        for (guint i = 0; event->attr.read_format & PERF_FORMAT_LOST && i < descriptors->len; i++)
            if (perf_kernel->read(g_array_index(descriptors, int, i), &reading, sizeof reading) == sizeof reading)
                lost += (int64_t)reading.lost;
    }
    if (lost > 0) take_other(&sampler->base, &(PerfRecord){PERF_RECORD_LOST, .time = now_ns(), .lost = lost});
}

static void finish(Sampler *base) {
    PerfSampler *sampler = (PerfSampler *)base;
    for (guint i = 0; i < sampler->events->len; i++) perf_rings_control(sampler->rings, (int)i, PERF_EVENT_IOC_DISABLE);
    base->wants_still = false;
    perf_rings_drain(sampler->rings, take_record, sampler);
    take_last_loss(sampler);
}

static void destroy(Sampler *base) {
    PerfSampler *sampler = (PerfSampler *)base;
    if (sampler->rings) perf_rings_close(sampler->rings);
    sampler_events_destroy(sampler->events, &base->options);
    g_array_unref(sampler->threads);
    g_free(sampler);
}

static const SamplerKind perf_kind = {start, work, finish, destroy};

static size_t ring_bytes_for(const GPtrArray *events) {
    FOR_EACH (const Event, event, events)
        if (event->attr.sample_stack_user) return RING_BYTES_WITH_STACKS;
    return RING_BYTES;
}

/* The tracker starts before /proc is read, so that no mapping falls between the two. */
static void find_what_runs(const PerfSampler *sampler) {
    perf_rings_control(sampler->rings, EVENT_TRACKER, PERF_EVENT_IOC_ENABLE);
    if (g_array_index(sampler->threads, pid_t, 0) < 0)
        adopt_everything(sampler->base.program);
    else
        adopt(sampler->base.program, sampler->base.options.threads);
}

Sampler *perf_sampler_open(const Sampler *base, bool *refused, GError **error) {
    PerfSampler *sampler = g_new(PerfSampler, 1);
    *sampler = (PerfSampler){*base, sampler_events_create(&base->options), g_array_copy(base->options.threads),
                             .pace = base->pace};
    sampler->base.kind = &perf_kind;
    fit_descriptors(sampler);
    sampler->rings = perf_rings_open(sampler->threads, (int)sampler->events->len,
                                     base->options.ring_bytes ?: ring_bytes_for(sampler->events), open_event, sampler);
    if (!sampler->rings) {
        explain_failure(sampler, refused, error);
        destroy(&sampler->base);
        return NULL;
    }
    if (perf_rings_missing(sampler->rings))
        sampler->base.obstacle = "ulimit -l leaves no room for the kernel's buffers on some CPUs";
    sampler->base.alarms = perf_rings_alarms(sampler->rings);
    sampler->base.sends_records = true;
    sampler->base.sends_switches = sampler->base.wants_switches =
        is_wanted(sampler, EVENT_SWITCHES) && !perf_rings_missing(sampler->rings);
    const Event *main = sampler->events->pdata[EVENT_FIRST_SAMPLED + (base->options.events ? 0 : PACE_MEDIUM)];
    sampler->base.sees_kernel = !main->attr.exclude_kernel;
    if (!base->options.launched) find_what_runs(sampler);
    return &sampler->base;
}
