/* Samples from perf events. One more event, which never samples and is not in the file, follows the mappings, threads
 * and context switches on every CPU, since the others may each be open on only some. */
#include "record/source.h"

#include "count/trial.h"
#include "linux/clock.h"
#include "linux/perf_rings.h"
#include "linux/signal_forwarding.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <poll.h>

#define RING_BYTES (1 * MIB)
#define RING_BYTES_WITH_STACKS (4 * MIB)
#define LONGEST_PAUSE_S 0.05 /* the files that a process maps are best opened while it lives */
#define PAUSE_WITHOUT_ALARMS_S 0.004

enum { TRACKER = 0 }; /* the events to sample come after it */

typedef struct {
    FeedSetup setup;
    Event *tracker;
    Cpus *cpus; /* on which to sample */
    PerfRings *rings;
    Event *refused; /* the last that could not be opened */
    double pause_s;
} EventFeed;

static Event *event_at(const EventFeed *feed, int index) {
    return index == TRACKER ? feed->tracker : feed->setup.events->pdata[index - 1];
}

static Event *tracker_create(const FeedSetup *setup) {
    Event *tracker = event_create("mappings and threads");
    tracker->privilege = "u";
    tracker->attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_DUMMY,
                                             .read_format = PERF_FORMAT_LOST,
                                             .exclude_kernel = true,
                                             .exclude_hv = true,
                                             .mmap = true,
                                             .mmap2 = true,
                                             .mmap_data = setup->sink->data_mappings,
                                             .comm = true,
                                             .comm_exec = true,
                                             .task = true,
                                             .context_switch = setup->waits != NULL};
    perf_rings_shape(&tracker->attr);
    return tracker;
}

static int open_event(void *context, const PerfEventSlot *slot) {
    EventFeed *feed = context;
    Event *event = event_at(feed, slot->event);
    const bool samples = slot->event != TRACKER;
    const int leader = samples ? sampling_leader(feed->setup.events, slot->event - 1) : -1;
    errno = ENODEV;
    if (samples && !(cpus_has(feed->cpus, slot->cpu) && sampling_fits_cpu(event, slot->cpu))) return -1;
    const Opening opening = {slot->tid, slot->cpu, .leader = leader < 0 ? -1 : slot->earlier[leader + 1],
                             .from_exec = feed->setup.launched, .inherit = feed->setup.target->inherit};
    event->attr.read_format = feed->tracker->attr.read_format;
    int descriptor = event_open(event, &opening);
    if (descriptor < 0 && errno == EINVAL && !samples) { /* lost records can be counted only since Linux 6.0 */
        event->attr.read_format = 0;
        descriptor = event_open(event, &opening);
    }
    feed->refused = descriptor < 0 ? event : NULL;
    return descriptor;
}

static GArray *threads_to_follow(EventFeed *feed) {
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    const GArray *event_targets = feed->setup.target->event_targets;
    for (guint i = 0; i < event_targets->len; i++) {
        const EventTarget *event_target = &g_array_index(event_targets, EventTarget, i);
        if (event_target->cpu < 0 || i == 0) g_array_append_val(threads, event_target->thread);
        if (event_target->cpu < 0)
            cpus_add_range(feed->cpus, 0, MAX_CPUS - 1);
        else
            cpus_add(feed->cpus, event_target->cpu);
    }
    return threads;
}

static bool explain_failure(const EventFeed *feed, pid_t first_thread, GError **error) {
    const int cause = errno;
    if (!feed->refused) return fail(error, "cannot map the kernel's buffers: %s (see ulimit -l)", g_strerror(cause));
    if (cause == EMFILE) return fail(error, "each thread needs descriptors on each CPU, and ulimit -n is too low");
    if (cause == ESRCH || cause == ENODEV) return fail(error, "the program has ended");
    if (first_thread > 0 && !feed->setup.launched && (cause == EACCES || cause == EPERM))
        return fail(error, "cannot sample another user's process, or a setuid one, without CAP_PERFMON");
    event_explain(feed->refused, cause, &(Opening){.cpu = first_thread < 0 ? 0 : -1});
    return fail(error, "cannot sample: %s", feed->refused->reason);
}

static void adopt(const EventFeed *feed, const GArray *threads) {
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = sink_adopt(feed->setup.sink, g_array_index(threads, pid_t, i));
        if (thread && feed->setup.waits) wait_tracker_adopt(feed->setup.waits, thread);
    }
}

static void adopt_everything(const EventFeed *feed) {
    g_autoptr(GPtrArray) names = sysroot_list("/proc");
    FOR_EACH (const char, name, names) {
        g_autoptr(GArray) threads = process_threads((pid_t)g_ascii_strtoll(name, NULL, 10));
        adopt(feed, threads);
    }
}

static void control_all(const EventFeed *feed, unsigned long request) {
    for (guint event = 0; event <= feed->setup.events->len; event++) perf_rings_control(feed->rings, event, request);
}

/* The tracker starts before /proc is read, so that no mapping falls between the two. */
static void start(const EventFeed *feed, const GArray *threads) {
    perf_rings_control(feed->rings, TRACKER, PERF_EVENT_IOC_ENABLE);
    if (g_array_index(threads, pid_t, 0) < 0)
        adopt_everything(feed);
    else
        adopt(feed, threads);
    control_all(feed, PERF_EVENT_IOC_ENABLE);
}

static void feed_free(EventFeed *feed) {
    if (feed->rings) perf_rings_close(feed->rings);
    event_destroy(feed->tracker);
    g_free(feed->cpus);
    g_free(feed);
}

static void *feed_open(const FeedSetup *setup, GError **error) {
    EventFeed *feed = g_new(EventFeed, 1);
    *feed = (EventFeed){*setup, tracker_create(setup), cpus_new(), .pause_s = LONGEST_PAUSE_S};
    g_autoptr(GArray) threads = threads_to_follow(feed);
    const size_t ring_bytes = setup->capture->stacks == STACKS_DWARF ? RING_BYTES_WITH_STACKS : RING_BYTES;
    feed->rings = perf_rings_open(threads, 1 + setup->events->len, ring_bytes, open_event, feed);
    if (!feed->rings) {
        explain_failure(feed, g_array_index(threads, pid_t, 0), error);
        feed_free(feed);
        return NULL;
    }
    if (!setup->launched) start(feed, threads);
    return feed;
}

/* A sample in the kernel may be of a thread that has already been reported ended, so it adds none to the program. */
static Space *space_of(const EventFeed *feed, const PerfRecord *record) {
    PerfDataSink *sink = feed->setup.sink;
    Program *program = &sink->aggregator.program;
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER && record->pid > 0)
        sink_cover(sink, program_thread(program, record->pid, record->tid), record->sample.ip);
    const Process *process = g_hash_table_lookup(program->processes, GINT_TO_POINTER(record->pid));
    return process ? process->space : NULL;
}

static void take_sample(const EventFeed *feed, int event, const PerfRecord *record) {
    CallChain chain;
    chain_of_sample(&chain, space_of(feed, record), &event_at(feed, event)->attr, &record->sample);
    PerfRecord unwound = *record;
    unwound.sample.chain = chain_words(&chain);
    sink_add_sample(feed->setup.sink, event - 1, &unwound);
    ((CapturedEvent *)feed->setup.capture->events->pdata[event - 1])->samples++;
    if (feed->setup.waits) wait_tracker_sampled(feed->setup.waits, record->tid, &chain);
}

static void take_other(const EventFeed *feed, const PerfRecord *record) {
    Capture *capture = feed->setup.capture;
    if (record->type == PERF_RECORD_FORK && !feed->setup.target->inherit) return; /* nothing more will be heard of it */
    if (feed->setup.waits) wait_tracker_follow(feed->setup.waits, record);
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) return;
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        capture->lost_samples += record->lost;
    capture->throttles += record->type == PERF_RECORD_THROTTLE;
    sink_follow(feed->setup.sink, record);
}

static void take_record(void *context, int event, const struct perf_event_header *header) {
    const EventFeed *feed = context;
    PerfRecord record;
    const PerfBytes bytes = {(const uint8_t *)header, header->size};
    if (!perf_record_decode(&event_at(feed, event)->attr, bytes, &record, NULL)) return;
    if (record.type == PERF_RECORD_SAMPLE)
        take_sample(feed, event, &record);
    else
        take_other(feed, &record);
}

static void feed_work(void *state) {
    EventFeed *feed = state;
    perf_rings_drain(feed->rings, take_record, feed);
    if (feed->setup.waits) feed->pause_s = wait_tracker_look(feed->setup.waits);
}

/* A ring's alarm is one thread's event, and rings without end once that thread has gone. */
static void feed_await(void *state) {
    EventFeed *feed = state;
    GArray *alarms = perf_rings_alarms(feed->rings);
    signals_await(alarms, feed->pause_s);
    for (guint i = alarms->len; i--;) {
        if (!(g_array_index(alarms, struct pollfd, i).revents & ~POLLIN)) continue;
        g_array_remove_index_fast(alarms, i);
        feed->pause_s = PAUSE_WITHOUT_ALARMS_S;
    }
}

/* The kernel tells of lost records only before the next one that fits, so the last loss has to be asked for. */
static void take_last_loss(const EventFeed *feed) {
    int64_t lost = -feed->setup.capture->lost_samples;
    for (guint event = 0; feed->tracker->attr.read_format && event <= feed->setup.events->len; event++) {
        const GArray *descriptors = perf_rings_descriptors(feed->rings, event);
        struct {
            RawCount count;
            uint64_t lost;
        } reading;
        for (guint i = 0; i < descriptors->len; i++)
            if (perf_kernel->read(g_array_index(descriptors, int, i), &reading, sizeof reading) == sizeof reading)
                lost += reading.lost;
    }
    if (lost > 0) take_other(feed, &(PerfRecord){PERF_RECORD_LOST, .time = now_ns(), .lost = lost});
}

static void feed_close(void *state) {
    EventFeed *feed = state;
    control_all(feed, PERF_EVENT_IOC_DISABLE);
    const uint64_t stopped_ns = now_ns();
    perf_rings_drain(feed->rings, take_record, feed);
    take_last_loss(feed);
    feed->setup.sink->time_ns = MAX(feed->setup.sink->time_ns, stopped_ns);
    feed_free(feed);
}

const Feed event_feed = {.open = feed_open, .work = feed_work, .await = feed_await, .close = feed_close};
