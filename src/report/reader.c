#include "report/reader_state.h"

#include "base/reals.h"
#include "base/units.h"
#include "linux/clock.h"
#include "linux/files.h"
#include "linux/perf_clock.h"
#include "report/sample_filter.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* What a walk may hold, beside the records that wait for their turn. */
#define FREE_BYTES (128 * MIB)
enum { BYTES_A_BYTE_READ = 32, BYTES_A_TASK = 512, BYTES_A_READING = 64, BYTES_A_NAME = 64 };

/* The scheduler's clock is not steered as the wall's is. This is twice the error of a poor crystal. */
#define CLOCK_DRIFT 2e-4

/* perf stamps the totals that its own --off-cpu adds at the end with times from here on. */
#define MADE_UP_TIME (UINT64_MAX << 32)

typedef struct {
    uint64_t id;
    int64_t tid;
    uint64_t value;
} Reading;

static guint reading_hash(const void *key) {
    const Reading *reading = key;
    return reading->id * 65599 + reading->tid;
}

static gboolean reading_equal(const void *a, const void *b) {
    return memcmp(a, b, offsetof(Reading, value)) == 0;
}

/* The file's own time is lost in a pipe and renewed by a copy, so the records' clock is asked too. If they are from an
 * earlier boot it gives too late a time, which is still a bound. */
static double latest_wall_time(void *context) {
    Recording *recording = context;
    if (isnan(recording->clock_offset_s)) {
        recording->clock_now_ns = perf_clock_now(&((PerfEvent *)recording->file->events->pdata[0])->attr);
        recording->clock_offset_s = clock_seconds(CLOCK_REALTIME) - recording->clock_now_ns * 1e-9;
    }
    const uint64_t then = recording->now_ns, now = recording->clock_now_ns;
    if (!then || !now) return recording->file->written_s;
    const double by_clock_s = recording->clock_offset_s + (then + (then < now ? now - then : 0) * CLOCK_DRIFT) * 1e-9;
    const bool is_past = by_clock_s <= clock_seconds(CLOCK_REALTIME) + 1;
    return fmin(recording->file->written_s, is_past ? by_clock_s : NAN);
}

static void compare_machines(Recording *recording) {
    const PerfFile *file = recording->file;
    struct utsname ours = {0};
    uname(&ours);
    const bool same_host = g_strcmp0(file->host, ours.nodename) == 0;
    recording->is_native = !file->arch || g_str_equal(file->arch, ours.machine);
    recording->origin = (RecordedOrigin){.same_host = same_host,
                                         .other_host = file->host && !same_host,
                                         .other_release = file->release && !g_str_equal(file->release, ours.release),
                                         .latest_s = latest_wall_time,
                                         .context = recording};
}

static Recording *recording_create(PerfReader *reader, const char *label) {
    Recording *recording = g_new0(Recording, 1);
    recording->label = g_strdup(label);
    recording->reader = reader;
    recording->file = perf_reader_file(reader);
    recording->clock_offset_s = NAN;
    recording->range.end = UINT64_MAX;
    recording->filtered = reals_create();
    recording->sources = g_array_new(false, true, sizeof(uint64_t));
    recording->exited = g_hash_table_new(NULL, NULL);
    recording->readings = g_hash_table_new_full(reading_hash, reading_equal, g_free, NULL);
    program_init(&recording->program);
    compare_machines(recording);
    modules_set_origin(recording->program.modules, &recording->origin);
    recording->kernel = space_create(recording->program.modules, -1);
    recording_name_events(recording);
    return recording;
}

Recording *recording_open_descriptor(int descriptor, const char *label, GError **error) {
    g_autoptr(PerfReader) reader = perf_reader_open(descriptor, error);
    if (reader && !perf_reader_file(reader)->from_stat) return recording_create(g_steal_pointer(&reader), label);
    if (reader) fail(error, "it holds the counts of perf stat record: try `perf stat report 2>&1 | cpuwhy explain`");
    g_prefix_error(error, "%s: ", label);
    return NULL;
}

Recording *recording_open(const char *path, GError **error) {
    if (g_str_equal(path, "-")) return recording_open_descriptor(STDIN_FILENO, file_label(path), error);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail_errno(error, "cannot read %s", path), NULL;
    Recording *recording = recording_open_descriptor(descriptor, path, error);
    close(descriptor);
    return recording;
}

bool recording_is_at(const char *path) {
    g_autofree char *inside = g_build_filename(path, "data", NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) path = inside;
    char start[sizeof PERF_DATA_MAGIC];
    const int descriptor = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) return false;
    const ssize_t length = read(descriptor, start, sizeof start);
    close(descriptor);
    return length > 0 && perf_data_starts(start, length);
}

void recording_close(Recording *recording) {
    if (!recording) return;
    space_destroy(recording->kernel);
    program_deinit(&recording->program);
    g_array_unref(recording->filtered);
    g_array_unref(recording->sources);
    g_hash_table_unref(recording->exited);
    g_hash_table_unref(recording->readings);
    perf_reader_close(recording->reader);
    g_free(recording->label);
    g_free(recording);
}

const PerfFile *recording_file(const Recording *recording) {
    return recording->file;
}

const char *recording_label(const Recording *recording) {
    return recording->label;
}

bool recording_is_from_elsewhere(const Recording *recording) {
    return recording->origin.other_host;
}

void recording_set_range(Recording *recording, TimeRange range) {
    recording->range = range;
}

void recording_set_filter(Recording *recording, const SampleFilter *filter) {
    recording->filter = sample_filter_is_set(filter) ? filter : NULL;
}

bool recording_is_whole(const Recording *recording) {
    return !recording->totals.left_out && !recording->filtered->len && !recording->left_out_notes;
}

double recording_filtered_period(const Recording *recording, const PerfEvent *event) {
    return event->index < recording->filtered->len ? reals_values(recording->filtered)[event->index] : 0;
}

void recording_spend(Recording *recording, size_t bytes) {
    recording->spent_bytes += bytes;
}

const char *recording_intern(Recording *recording, const char *text) {
    if (text && !g_quark_try_string(text)) recording_spend(recording, strlen(text) + BYTES_A_NAME);
    return g_intern_string(text);
}

bool recording_is_within_limit(const Recording *recording, GError **error) {
    const Program *program = &recording->program;
    const uint64_t tasks = g_hash_table_size(program->threads) + g_hash_table_size(program->processes);
    const uint64_t held = recording->spent_bytes + modules_burden(program->modules) + tasks * BYTES_A_TASK;
    return held <= FREE_BYTES + perf_reader_bytes(recording->reader) * BYTES_A_BYTE_READ ||
           fail(error,
                "its threads, mappings and stacks need more than %" PRId64 " MiB and %d times its size, "
                "which is the limit",
                FREE_BYTES / MIB, BYTES_A_BYTE_READ);
}

static void hand_over(Recording *recording, const RecordedSample *sample) {
    if (recording->filter && !sample_filter_keeps(recording->filter, sample)) {
        g_array_set_size(recording->filtered, recording->file->events->len);
        reals_values(recording->filtered)[sample->event->index] += (double)sample->period;
        return;
    }
    recording->totals.samples++;
    const RecordingVisit *visits = recording->visits;
    for (size_t i = 0; i < recording->visit_count; i++)
        if (visits[i].visitor->sample) visits[i].visitor->sample(visits[i].state, sample);
}

/* An inherited counter has one id, and a value for each thread. */
static uint64_t gain_of(Recording *recording, const RecordedSample *sample, PerfReading now) {
    const Reading wanted = {now.id, sample->event->attr.inherit ? sample->thread->tid : 0};
    Reading *last = g_hash_table_lookup(recording->readings, &wanted);
    if (!last) {
        g_hash_table_add(recording->readings, last = g_memdup2(&wanted, sizeof wanted));
        recording_spend(recording, BYTES_A_READING);
    }
    const uint64_t gain = now.value >= last->value ? now.value - last->value : now.value;
    last->value = now.value;
    return gain;
}

/* A sample that reads its group stands for a sample of each member that has counted since the last. */
static void hand_over_readings(Recording *recording, const RecordedSample *leader, bool in_range) {
    RecordedSample member = *leader;
    for (size_t i = 0; i < leader->record->sample.reading_count; i++) {
        const PerfReading reading = perf_sample_reading(&leader->record->sample, i);
        member.event = g_hash_table_lookup(recording->file->ids, GSIZE_TO_POINTER(reading.id));
        if (!member.event && i == 0) member.event = leader->event;
        member.period = member.event ? gain_of(recording, leader, reading) : 0;
        if (!member.period || !in_range) continue;
        hand_over(recording, &member);
        member.repeated = true;
    }
}

static bool is_in_range(const Recording *recording, uint64_t time) {
    const uint64_t position = recording->range.relative ? time - MIN(time, recording->totals.start_ns ?: time) : time;
    return position >= recording->range.start && position <= recording->range.end;
}

/* Says whether a sample of that time is within the range. */
static bool note_time(Recording *recording, uint64_t time) {
    RecordingTotals *totals = &recording->totals;
    const bool is_real = time && time < MADE_UP_TIME;
    if (is_real) totals->start_ns = totals->start_ns ?: time, totals->end_ns = MAX(totals->end_ns, time);
    if (!is_in_range(recording, time)) return totals->left_out++, false;
    if (is_real) totals->first_ns = MIN(totals->first_ns ?: time, time), totals->last_ns = MAX(totals->last_ns, time);
    return true;
}

static void take_sample(Recording *recording, const PerfEvent *event, const PerfRecord *record) {
    const int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    Thread *thread = program_thread(&recording->program, record->pid, record->tid);
    if (!thread->tid && !*thread->name) g_strlcpy(thread->name, "swapper", sizeof thread->name);
    const RecordedSample sample = {.record = record,
                                   .event = event,
                                   .period = record->sample.period,
                                   .thread = thread,
                                   .code = recording_own_code(recording, thread, record),
                                   .in_kernel =
                                       mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL};
    const bool in_range = note_time(recording, record->time);
    recording->depth = 0;
    if (record->sample.reading_count && event->attr.read_format & PERF_FORMAT_ID)
        hand_over_readings(recording, &sample, in_range);
    else if (in_range)
        hand_over(recording, &sample);
}

static void take_note(Recording *recording, const PerfEvent *event, NoteKind kind, const PerfRecord *record) {
    RecordedSample note = {record, event, record->sample.period};
    if (kind != NOTE_TOTALS) {
        note.thread = program_thread(&recording->program, record->pid, record->tid);
        note.code = recording_own_code(recording, note.thread, record);
        const bool kept = is_in_range(recording, record->time) &&
                          (!recording->filter || sample_filter_keeps(recording->filter, &note));
        recording->left_out_notes |= !kept;
        if (!kept) return;
    }
    recording->depth = 0;
    const RecordingVisit *visits = recording->visits;
    for (size_t i = 0; i < recording->visit_count; i++)
        if (visits[i].visitor->note) visits[i].visitor->note(visits[i].state, kind, &note);
}

static void take_other(Recording *recording, const PerfEvent *event, const PerfRecord *record) {
    recording_apply(recording, record);
    Thread *thread = record->tid > 0 ? program_thread(&recording->program, record->pid, record->tid) : NULL;
    const RecordingVisit *visits = recording->visits;
    for (size_t i = 0; i < recording->visit_count; i++)
        if (visits[i].visitor->other) visits[i].visitor->other(visits[i].state, event, record, thread);
}

static bool take_record(void *context, const PerfEvent *event, const PerfRecord *record, GError **error) {
    Recording *recording = context;
    if (recording->named_events < recording->file->events->len) recording_name_events(recording);
    if (record->time < MADE_UP_TIME) recording->now_ns = MAX(recording->now_ns, record->time);
    NoteKind kind;
    PerfRecord note;
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(recording, event, record);
    else if (note_to_sample(record, &kind, &note))
        take_note(recording, event, kind, &note);
    else
        take_other(recording, event, record);
    return recording_is_within_limit(recording, error);
}

bool recording_walk(Recording *recording, const RecordingVisit *visits, size_t count, GError **error) {
    recording->visits = visits;
    recording->visit_count = count;
    const bool whole = perf_reader_read(recording->reader, take_record, recording, error);
    recording_name_events(recording);
    if (!whole) g_prefix_error(error, "%s: ", recording->label);
    return whole;
}

/* Since Linux 6.0 perf adds up each event's lost records again at the end, as lost samples. */
RecordingTotals recording_totals(const Recording *recording) {
    RecordingTotals totals = recording->totals;
    totals.lost = MAX(recording->lost_records, recording->lost_samples);
    totals.threads = recording->program.thread_count;
    totals.processes = recording->program.process_count;
    return totals;
}

static void warn_of_stacks(const Recording *recording, GPtrArray *warnings) {
    if (recording->foreign_stacks)
        texts_add(warnings, "%s stacks were not unwound: they are of 32-bit code or of another architecture.",
                  format_count(recording->foreign_stacks).text);
    if (recording->deferred_chains)
        texts_add(warnings, "%s stacks have only the kernel's part: the user's was deferred, and is not read.",
                  format_count(recording->deferred_chains).text);
    if (recording->deep_stacks)
        texts_add(warnings, "%s stacks are cut to their innermost %s frames.",
                  format_count(recording->deep_stacks).text, format_count(RECORDING_MOST_FRAMES).text);
}

void recording_warn(const Recording *recording, GPtrArray *warnings) {
    const RecordingTotals totals = recording_totals(recording);
    FOR_EACH (const char, warning, recording->file->warnings) texts_add(warnings, "%s", warning);
    if (recording->filtered->len && !totals.samples) texts_add(warnings, "The filters leave none of the samples.");
    if (totals.lost)
        texts_add(warnings, "%s samples were lost while recording, and %s kept.", format_count(totals.lost).text,
                  format_count(totals.samples).text);
    if (totals.throttles)
        texts_add(warnings, "The kernel throttled sampling %s times, so busy stretches have too few samples.",
                  format_count(totals.throttles).text);
    if (recording->file->trace_bytes)
        texts_add(warnings, "A hardware trace of %s was skipped: cpuwhy reads samples, and does not decode traces.",
                  format_bytes(recording->file->trace_bytes).text);
    warn_of_stacks(recording, warnings);
}
