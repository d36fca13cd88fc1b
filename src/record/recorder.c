#include "record/recorder.h"

#include "base/units.h"
#include "count/trace_events.h"
#include "formats/perf_data/write_tracing.h"
#include "linux/clock.h"
#include "linux/sysroot.h"
#include "machine/identity.h"
#include "record/build_id_cache.h"
#include "record/source.h"

#include <sys/utsname.h>
#include <unistd.h>

#define FLUSH_INTERVAL_S 0.05 /* about what a recorder that is killed loses */
#define MOST_BACKLOG_BYTES (256 * KIB)

struct Recorder {
    const Output *output;
    bool keep_binaries;
    Pmus *pmus;
    PerfDataSink sink;
    FeedSetup setup;
    const Feed *feed;
    void *state; /* the feed's */
    double flushed_s;
};

/* The copy of the stack and the record of calls become the call chain, and registers stay only where they stand in for
 * a data address. */
static struct perf_event_attr attr_in_file(const Event *event, const RecorderOptions *options, bool first) {
    struct perf_event_attr attr = event->attr;
    attr.sample_type &= ~PERF_SAMPLE_STACK_USER;
    attr.sample_stack_user = 0;
    if (!options->sampling.data && !perf_attr_is_clock(&attr)) attr.sample_type &= ~PERF_SAMPLE_REGS_USER;
    if (!(attr.sample_type & PERF_SAMPLE_REGS_USER)) attr.sample_regs_user = 0;
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
    if (!(attr.sample_type & PERF_SAMPLE_BRANCH_STACK)) attr.branch_sample_type = 0;
    if (event->probed) attr.config1 = 0;
    attr.inherit = options->target->inherit;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = first;
    attr.mmap_data = first && options->sampling.data;
    return attr;
}

static GByteArray *describe_tracepoints(const GPtrArray *events) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Event, event, events) {
        if (event->attr.type != PERF_TYPE_TRACEPOINT) continue;
        g_auto(GStrv) parts = g_strsplit(event->name, ":", 3);
        texts_add(names, "%s/%s", parts[0], parts[1]);
    }
    return names->len ? perf_tracing_data(tracepoint_directory(), names) : NULL;
}

static char *cpu_name(void) {
    g_autofree char *info = sysroot_read("/proc/cpuinfo");
    Machine *machine = schema_create(&machine_schema);
    identity_read_processor(machine, info, 0);
    char *name = g_steal_pointer(&machine->model_name);
    schema_destroy(&machine_schema, machine);
    return name;
}

static void write_header(const Recorder *recorder) {
    struct utsname system = {0};
    uname(&system);
    g_autofree char *cpu = cpu_name();
    g_autoptr(GPtrArray) command = process_command(getpid());
    g_autoptr(GByteArray) tracing = describe_tracepoints(recorder->setup.events);
    const PerfOrigin origin = {system.nodename,
                               system.release,
                               "cpuwhy " CPUWHY_VERSION,
                               system.machine,
                               cpu,
                               sysconf(_SC_NPROCESSORS_CONF),
                               sysconf(_SC_NPROCESSORS_ONLN),
                               command,
                               tracing};
    perf_writer_begin(recorder->sink.writer, &origin);
}

static void begin_sink(Recorder *recorder, const RecorderOptions *options) {
    FeedSetup *setup = &recorder->setup;
    bool in_kernel = false;
    FOR_EACH (const Event, event, setup->events) {
        in_kernel |= !event->attr.exclude_kernel;
        const struct perf_event_attr attr = attr_in_file(event, options, event_index == 0);
        perf_writer_add_event(recorder->sink.writer, &attr, event->name);
    }
    if (options->off_cpu) setup->waits = wait_tracker_create(&recorder->sink);
    setup->capture->off_cpu = options->off_cpu;
    write_header(recorder);
    if (in_kernel) sink_add_kernel(&recorder->sink);
}

static void stop_sampling(Recorder *recorder) {
    if (recorder->state) recorder->feed->close(g_steal_pointer(&recorder->state));
    if (recorder->setup.waits) wait_tracker_finish(g_steal_pointer(&recorder->setup.waits), recorder->setup.warnings);
}

static void recorder_destroy(Recorder *recorder) {
    stop_sampling(recorder);
    sink_deinit(&recorder->sink);
    g_clear_pointer(&recorder->setup.events, g_ptr_array_unref);
    pmus_destroy(recorder->pmus);
    g_free(recorder);
}

static bool start(Recorder *recorder, const RecorderOptions *options, GError **error) {
    FeedSetup *setup = &recorder->setup;
    setup->events = sampling_choose(recorder->pmus, &options->sampling, setup->capture, setup->warnings, error);
    if (!setup->events) return false;
    begin_sink(recorder, options);
    recorder->feed = setup->capture->method == METHOD_PERF ? &event_feed : &stop_feed;
    recorder->state = recorder->feed->open(setup, error);
    return recorder->state &&
           (perf_writer_flush(recorder->sink.writer) || fail_errno(error, "cannot write %s", recorder->output->path));
}

Recorder *recorder_create(const RecorderOptions *options, const Output *output, Run *run, GError **error) {
    Recorder *recorder = g_new(Recorder, 1);
    run->capture = schema_create(&capture_schema);
    run->capture->file = g_strdup(output->path);
    *recorder = (Recorder){output, options->keep_binaries, pmus_create(),
                           .setup = {options->target, options->launched, .sink = &recorder->sink,
                                     .capture = run->capture, .warnings = run->warnings}};
    sink_init(&recorder->sink, perf_writer_create(output->descriptor, output->in_place), options->sampling.data);
    if (start(recorder, options, error)) return recorder;
    recorder_destroy(recorder);
    return NULL;
}

/* A write may block on a slow pipe, so none is made while a thread is held. */
bool recorder_work(Recorder *recorder) {
    const Feed *feed = recorder->feed;
    PerfWriter *writer = recorder->sink.writer;
    const bool due =
        now_s() - recorder->flushed_s > FLUSH_INTERVAL_S || perf_writer_backlog(writer) > MOST_BACKLOG_BYTES;
    feed->work(recorder->state);
    if (!due || (feed->holds_thread && feed->holds_thread(recorder->state))) return true;
    recorder->flushed_s = now_s();
    return perf_writer_flush(writer);
}

void recorder_await(Recorder *recorder) {
    recorder->feed->await(recorder->state);
}

static void warn(const Capture *capture, GPtrArray *warnings) {
    if (capture->lost_samples)
        texts_add(warnings, "%s samples or other records were lost, since cpuwhy fell behind. Try a lower -F.",
                  format_count(capture->lost_samples).text);
    if (capture->throttles)
        texts_add(warnings,
                  "The kernel throttled sampling %s times, so busy moments have too few samples. Try a lower -F.",
                  format_count(capture->throttles).text);
}

bool recorder_finish(Recorder *recorder, GError **error) {
    stop_sampling(recorder);
    PerfWriter *writer = recorder->sink.writer;
    const bool whole = perf_writer_finish(writer) || fail_errno(error, "%s is cut short", recorder->output->path);
    recorder->setup.capture->bytes = (int64_t)perf_writer_bytes(writer);
    if (whole && recorder->keep_binaries)
        FOR_EACH_VALUE (Module, module, recorder->sink.sampled) build_cache_keep(module);
    warn(recorder->setup.capture, recorder->setup.warnings);
    recorder_destroy(recorder);
    return whole;
}
