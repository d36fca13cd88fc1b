#include "record/recorder.h"

#include "base/units.h"
#include "count/trace_events.h"
#include "formats/perf_data/write_tracing.h"
#include "linux/clock.h"
#include "linux/sysroot.h"
#include "machine/identity.h"
#include "record/build_id_cache.h"
#include "record/numa_nodes.h"
#include "record/perf_data_sink.h"

#include <sys/utsname.h>
#include <unistd.h>

#define FLUSH_INTERVAL_S 0.05 /* about what a recorder that is killed loses */
#define MOST_BACKLOG_BYTES (256 * KIB)

struct Recorder {
    const Output *output;
    bool keep_binaries;
    Pmus *pmus;
    Run *run;
    GPtrArray *events; /* Event */
    GArray *threads;
    Cpus cpus;
    Program program;
    PerfDataSink sink;
    Collector *collector;
    double flushed_s, observer_start_s;
};

static struct perf_event_attr attr_in_file(const Recorder *recorder, const Event *event, const RecorderOptions *options,
                                           bool first) {
    struct perf_event_attr attr = sink_attr(&recorder->sink, event);
    attr.inherit = options->target->inherit;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = first;
    attr.context_switch = first && options->sampling.switches;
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
    g_autoptr(GByteArray) tracing = describe_tracepoints(recorder->events);
    g_autoptr(GPtrArray) nodes = numa_nodes_read();
    const PerfOrigin origin = {system.nodename,
                               system.release,
                               "cpuwhy " CPUWHY_VERSION,
                               system.machine,
                               cpu,
                               sysconf(_SC_NPROCESSORS_CONF),
                               sysconf(_SC_NPROCESSORS_ONLN),
                               command,
                               tracing,
                               nodes};
    perf_writer_begin(recorder->sink.writer, &origin);
}

static bool is_timed(const Event *event) {
    return (perf_attr_is_clock(&event->attr) || g_str_equal(event->key, "cycles")) && !event->attr.exclude_user;
}

/* Waits add up only with samples that stand for time, and only for a program: a whole machine is always waiting. */
static bool wants_waits(const Recorder *recorder, const RecorderOptions *options) {
    bool timed = false;
    FOR_EACH (const Event, event, recorder->events) timed |= is_timed(event);
    return options->off_cpu || (options->sampling.stacks && timed && cpus_is_empty(&recorder->cpus));
}

static void begin_sink(Recorder *recorder, const RecorderOptions *options) {
    bool in_kernel = false;
    recorder->sink.with_waits = wants_waits(recorder, options);
    FOR_EACH (const Event, event, recorder->events) {
        in_kernel |= !event->attr.exclude_kernel;
        const struct perf_event_attr attr = attr_in_file(recorder, event, options, event_index == 0);
        perf_writer_add_event(recorder->sink.writer, &attr, event->name);
    }
    recorder->sink.events = recorder->events;
    if (options->off_cpu) sink_add_wait_event(&recorder->sink);
    recorder->run->capture->off_cpu = options->off_cpu;
    write_header(recorder);
    if (in_kernel) sink_add_kernel(&recorder->sink);
}

static void recorder_destroy(Recorder *recorder) {
    if (recorder->collector) collector_close(recorder->collector);
    sink_deinit(&recorder->sink);
    program_deinit(&recorder->program);
    g_clear_pointer(&recorder->events, g_ptr_array_unref);
    g_array_unref(recorder->threads);
    pmus_destroy(recorder->pmus);
    g_free(recorder);
}

static void list_targets(Recorder *recorder, const GArray *targets) {
    for (guint i = 0; i < targets->len; i++) {
        const EventTarget *target = &g_array_index(targets, EventTarget, i);
        if (target->cpu < 0 || i == 0) g_array_append_val(recorder->threads, target->thread);
        cpus_add(&recorder->cpus, target->cpu);
    }
}

static bool rate_was_chosen(const SamplingRequest *request, const Event *event) {
    return request->frequency || request->period || event->frequency || event->period;
}

static bool open_collector(Recorder *recorder, const RecorderOptions *options, GError **error) {
    const Capture *capture = recorder->run->capture;
    const bool whole_cpus = !cpus_is_empty(&recorder->cpus);
    if (whole_cpus && capture->method == METHOD_PTRACE)
        return fail(error, "cannot sample whole CPUs: %s", capture->no_perf);
    const Event *first = recorder->events->pdata[0];
    const bool with_twin = recorder->events->len == 1 && recorder->sink.with_waits && !whole_cpus && is_timed(first) &&
                           first->attr.sample_stack_user;
    const CollectorOptions wanted = {
        .sampling = {capture->method, recorder->threads, whole_cpus ? &recorder->cpus : NULL, options->launched,
                     .inherit = options->target->inherit, .events = recorder->events,
                     .data_mappings = options->sampling.data, .delayed = options->sampling.delay_s > 0,
                     .switches = options->sampling.switches, .ring_bytes = options->sampling.ring_bytes,
                     .with_twin = with_twin, .tracer = options->tracer,
                     .keeps_rate = rate_was_chosen(&options->sampling, first)},
        .may_stop = capture->method == METHOD_PTRACE,
        .every_wait = options->off_cpu,
        .client = sink_client(&recorder->sink)};
    return (recorder->collector = collector_open(&recorder->program, &wanted, error));
}

static bool begin(Recorder *recorder, const RecorderOptions *options, GError **error) {
    recorder->events =
        sampling_choose(recorder->pmus, &options->sampling, recorder->run->capture, recorder->run->warnings, error);
    if (!recorder->events) return false;
    if (options->sampling.switches && recorder->run->capture->method == METHOD_PTRACE)
        texts_add(recorder->run->warnings, "Context switches were not recorded: that needs perf events.");
    list_targets(recorder, options->target->event_targets);
    begin_sink(recorder, options);
    return open_collector(recorder, options, error) &&
           (perf_writer_flush(recorder->sink.writer) || fail_errno(error, "cannot write %s", recorder->output->path));
}

Recorder *recorder_create(const RecorderOptions *options, const Output *output, Run *run, GError **error) {
    Recorder *recorder = g_new(Recorder, 1);
    run->capture = schema_create(&capture_schema);
    run->capture->file = g_strdup(output->path);
    *recorder = (Recorder){output, options->keep_binaries, pmus_create(), run,
                           .threads = g_array_new(false, false, sizeof(pid_t))};
    program_init(&recorder->program);
    sink_init(&recorder->sink, perf_writer_create(output->descriptor, output->in_place), &recorder->program,
              run->capture, options->sampling.data);
    if (begin(recorder, options, error)) return recorder;
    recorder_destroy(recorder);
    return NULL;
}

void recorder_begin(Recorder *recorder) {
    recorder->observer_start_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    collector_start(recorder->collector);
    process_tally_start(recorder->sink.processes, collector_pacer(recorder->collector)->start_s);
}

bool recorder_work(Recorder *recorder) {
    PerfWriter *writer = recorder->sink.writer;
    collector_work(recorder->collector);
    if (now_s() - recorder->flushed_s < FLUSH_INTERVAL_S && perf_writer_backlog(writer) < MOST_BACKLOG_BYTES)
        return true;
    recorder->flushed_s = now_s();
    return perf_writer_flush(writer);
}

void recorder_await(Recorder *recorder) {
    collector_await(recorder->collector, FLUSH_INTERVAL_S);
}

static void warn_of_no_samples(const Capture *capture, const CollectorStatus *status, GPtrArray *warnings) {
    FOR_EACH (const CapturedEvent, event, capture->events)
        if (event->samples) return;
    const char *reason =
        status->method == METHOD_PTRACE ? "no thread was found running for long enough to stop it"
        : capture->no_kernel
            ? "the events did not occur often enough outside the kernel: the program was idle, or too brief"
            : "the events did not occur often enough: the program was idle, or too brief";
    texts_add(warnings, "The recording has no samples: %s.%s", status->obstacle ?: reason,
              status->obstacle || capture->off_cpu ? ""
              : capture->stacks                    ? " `cpuwhy explain` on the file shows where it waited."
                                                   : " --off-cpu records where it waits.");
}

static void warn(Capture *capture, const CollectorStatus *status, GPtrArray *warnings) {
    capture->lost_samples = status->lost;
    capture->throttles = status->throttles;
    warn_of_no_samples(capture, status, warnings);
    if (status->slowed_hz)
        texts_add(
            warnings,
            "An interpreter pauses while its frames are read, so while one ran the rate was %d Hz. -F sets the rate.",
            status->slowed_hz);
    if (status->obstacle) texts_add(warnings, "Some threads were not sampled: %s.", status->obstacle);
    if (status->calls_hidden && capture->off_cpu)
        texts_add(warnings, "Some waits have no kind or stack: reading a thread's call needs the right to trace it "
                            "(kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE).");
    FOR_EACH (const char, problem, status->runtime_problems) texts_add(warnings, "%s", problem);
    if (capture->lost_samples)
        texts_add(warnings, "%s samples or other records were lost, since cpuwhy fell behind. Try a lower -F.",
                  format_count(capture->lost_samples).text);
    if (capture->throttles)
        texts_add(warnings,
                  "The kernel throttled sampling %s times, so busy moments have too few samples. Try a lower -F.",
                  format_count(capture->throttles).text);
}

static void write_totals(Recorder *recorder, const RecordedEnd *end) {
    const CollectorStatus status = collector_status(recorder->collector);
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(process_use_schema.destroy);
    process_tally_report(recorder->sink.processes, fmax(end->times.user_s + end->times.kernel_s, 0), now_s(),
                         processes);
    const RecordedTotals totals = {.times = end->times,
                                   .serial_s = status.concurrency.serial_s,
                                   .parallel_s = status.concurrency.parallel_s,
                                   .observer_s = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - recorder->observer_start_s +
                                                 collector_helper_s(recorder->collector),
                                   .cpus = MAX(collector_pacer(recorder->collector)->cpus, 1),
                                   .sees_brief = status.exact_times,
                                   .left_alone = status.obstacle,
                                   .outlived = end->outlived,
                                   .runtime_problems = (GPtrArray *)status.runtime_problems,
                                   .processes = processes};
    sink_add_totals(&recorder->sink, &totals);
}

bool recorder_finish(Recorder *recorder, const RecordedEnd *end, GError **error) {
    collector_finish(recorder->collector);
    if (end && recorder->sink.with_waits && cpus_is_empty(&recorder->cpus)) write_totals(recorder, end);
    PerfWriter *writer = recorder->sink.writer;
    const bool whole = perf_writer_finish(writer) || fail_errno(error, "%s is cut short", recorder->output->path);
    recorder->run->capture->bytes = (int64_t)perf_writer_bytes(writer);
    if (whole && recorder->keep_binaries)
        FOR_EACH_VALUE (Module, module, recorder->sink.sampled) build_cache_keep(module);
    const CollectorStatus status = collector_status(recorder->collector);
    warn(recorder->run->capture, &status, recorder->run->warnings);
    recorder_destroy(recorder);
    return whole;
}
