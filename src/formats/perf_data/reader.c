#include "formats/perf_data/reader.h"

#include "base/schema.h"
#include "base/units.h"
#include "formats/perf_data/cursor.h"
#include "formats/perf_data/header.h"
#include "formats/perf_data/order.h"
#include "formats/perf_data/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PARTS = 1000, RECORDS_A_TURN = 256 };

/* A file of records: the only one, or one of a directory's. */
typedef struct {
    char *name; /* in the directory, or NULL */
    int descriptor;
    PerfStream *stream;
    PerfBytes next; /* read, and not yet dealt with */
    uint64_t time;  /* of its last record */
    bool ended;
} Part;

struct PerfReader {
    PerfFile file;
    GPtrArray *parts;
    PerfIntake intake;
    bool unfinished; /* its header was never filled in */
    int64_t strays;  /* samples of no known event */
};

static void part_destroy(void *item) {
    Part *part = item;
    g_clear_pointer(&part->stream, perf_stream_close);
    close(part->descriptor);
    g_free(part->name);
    g_free(part);
}

static Part *add_part(PerfReader *reader, int descriptor, const char *name) {
    Part *part = g_new(Part, 1);
    *part = (Part){.name = g_strdup(name), .descriptor = descriptor};
    g_ptr_array_add(reader->parts, part);
    return part;
}

static bool blame_part(const Part *part, GError **error) {
    if (part->name) g_prefix_error(error, "%s: ", part->name);
    return false;
}

static bool advance(Part *part, GError **error) {
    if (!perf_stream_next(part->stream, &part->next, error)) return false;
    part->ended = !part->next.size;
    return true;
}

static uint32_t type_of(PerfBytes record) {
    struct perf_event_header header;
    cursor_in_record(record, &header);
    return header.type;
}

/* Reads up to the first of the kernel's records, which in a piped file is where the events have all been described. */
static bool open_part(PerfReader *reader, Part *part, PerfSection extent, GError **error) {
    reader->intake.tracing = reader->file.tracing;
    part->stream = perf_stream_open(part->descriptor, extent, &reader->intake);
    while (advance(part, error)) {
        if (part->ended || type_of(part->next) < PERF_DATA_FIRST_RECORD) return true;
        if (!perf_file_add_record(&reader->file, part->next, error)) return perf_stream_blame(part->stream, error);
    }
    return false;
}

static bool open_main_part(PerfReader *reader, int descriptor, const char *name, GError **error) {
    Part *part = add_part(reader, descriptor, name);
    PerfSection data;
    if (!perf_header_read(&part->descriptor, &reader->file, &data, error) || !open_part(reader, part, data, error))
        return blame_part(part, error);
    reader->unfinished = !reader->file.piped && data.size == PERF_STREAM_TO_END;
    return reader->file.events->len || fail(error, "cut short or damaged at offset %" PRIu64 ": it describes no event",
                                            perf_stream_offset(part->stream));
}

/* Opening a named pipe would wait for its writer. */
static int open_in(int directory, const char *name) {
    return openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool open_directory(PerfReader *reader, int directory, GError **error) {
    const int main_part = open_in(directory, "data");
    if (main_part < 0) return fail_errno(error, "a directory needs the file `data` that perf record --threads writes");
    if (!open_main_part(reader, main_part, "data", error)) return false;
    for (int number = 0; number <= MOST_PARTS; number++) {
        g_autofree char *name = g_strdup_printf("data.%d", number);
        const int descriptor = open_in(directory, name);
        if (descriptor < 0) return errno == ENOENT || fail_errno(error, "cannot open %s", name);
        Part *part = add_part(reader, descriptor, name);
        if (!open_part(reader, part, (PerfSection){0, PERF_STREAM_TO_END}, error)) return blame_part(part, error);
    }
    return fail(error, "a directory may have at most %d files of records", MOST_PARTS);
}

static bool open_parts(PerfReader *reader, int descriptor, GError **error) {
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) return open_directory(reader, descriptor, error);
    const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (own < 0) return fail_errno(error, "cannot read it");
    return open_main_part(reader, own, NULL, error) &&
           (!reader->file.in_directory ||
            fail(error, "its samples are in the files beside it, from perf record --threads: give the directory"));
}

PerfReader *perf_reader_open(int descriptor, GError **error) {
    g_autoptr(PerfReader) reader = g_new0(PerfReader, 1);
    perf_file_init(&reader->file);
    reader->parts = g_ptr_array_new_with_free_func(part_destroy);
    return open_parts(reader, descriptor, error) ? g_steal_pointer(&reader) : NULL;
}

void perf_reader_close(PerfReader *reader) {
    if (!reader) return;
    g_ptr_array_unref(reader->parts);
    perf_file_deinit(&reader->file);
    g_free(reader);
}

PerfFile *perf_reader_file(PerfReader *reader) {
    return &reader->file;
}

uint64_t perf_reader_bytes(const PerfReader *reader) {
    return reader->intake.read_bytes;
}

static bool take_next(PerfReader *reader, Part *part, PerfOrder *order, GError **error) {
    const uint32_t type = type_of(part->next);
    if (type == PERF_DATA_FINISHED_ROUND) return reader->parts->len > 1 || perf_order_end_round(order, error);
    if (type >= PERF_DATA_FIRST_RECORD)
        return perf_file_add_record(&reader->file, part->next, error) || perf_stream_blame(part->stream, error);
    const PerfEvent *event = perf_file_event_of(&reader->file, part->next);
    reader->strays += !event;
    if (!event) return true;
    PerfRecord record;
    if (!perf_record_decode(&event->attr, part->next, &record, error)) return perf_stream_blame(part->stream, error);
    part->time = record.time;
    return perf_order_add(order, event, part->next, &record, error);
}

/* Reading on in the part that lags keeps them all at about the same time. */
static Part *furthest_behind(const PerfReader *reader) {
    Part *chosen = NULL;
    FOR_EACH (Part, part, reader->parts)
        if (!part->ended && (!chosen || part->time < chosen->time)) chosen = part;
    return chosen;
}

static bool take_turn(PerfReader *reader, Part *part, PerfOrder *order, GError **error) {
    for (size_t taken = 0; !part->ended && taken < RECORDS_A_TURN; taken += 1 + part->next.size / RECORDS_A_TURN)
        if (!take_next(reader, part, order, error) || !advance(part, error)) return blame_part(part, error);
    return true;
}

static void note_what_is_missing(PerfReader *reader) {
    PerfFile *file = &reader->file;
    file->trace_bytes = reader->intake.trace_bytes;
    if (reader->unfinished)
        texts_add(file->warnings, "The file is cut short or still being written: its recorder has not finished it. "
                                  "This is what it holds so far.");
    FOR_EACH (const Part, part, reader->parts)
        if (perf_stream_is_cut(part->stream) && !reader->unfinished)
            texts_add(file->warnings, "%s is cut short. This is what was whole, up to offset %" PRIu64 ".",
                      part->name ?: "The file", perf_stream_offset(part->stream));
    if (reader->strays)
        texts_add(file->warnings, "%s samples are left out: they are from events that the file does not describe.",
                  format_count(reader->strays).text);
}

bool perf_reader_read(PerfReader *reader, PerfRecordHandler handle, void *context, GError **error) {
    PerfOrder order;
    perf_order_init(&order, handle, context);
    bool whole = true;
    for (Part *part; whole && (part = furthest_behind(reader));) whole = take_turn(reader, part, &order, error);
    whole = whole && perf_order_finish(&order, error);
    perf_order_deinit(&order);
    if (whole) note_what_is_missing(reader);
    return whole;
}
