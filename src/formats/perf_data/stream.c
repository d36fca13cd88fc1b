#include "formats/perf_data/stream.h"

#include "formats/perf_data/cursor.h"
#include "linux/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { MOST_TRACING_BYTES = 16 * MIB };

/* Copies of stacks, which are mostly the same each time, shrink a few hundred times. Each real record has its own time
 * or address, which costs a byte or more. */
enum { MOST_EXPANSION = 2000, MOST_RECORDS_A_BYTE = 4, FREE_RECORDS = 1 << 20 };
#define FREE_BYTES (256 * MIB)

enum { BUFFER_BYTES = 192 * KIB }; /* a record's size has 16 bits */

typedef struct {
    uint8_t *bytes;
    size_t start, end;
} Buffer;

struct PerfStream {
    int descriptor;
    PerfIntake *intake;
    uint64_t offset, next_offset; /* of the last record taken from the file, and of the one to come */
    uint64_t unread;
    bool to_end, cut;
    bool endless;      /* it may be: it is not a regular file */
    bool was_expanded; /* the last record */
    Buffer plain, expanded;
    ZSTD_DStream *zstd;
    ZSTD_inBuffer compressed; /* inside `plain` */
    bool zstd_has_more;
};

PerfStream *perf_stream_open(int descriptor, PerfSection extent, PerfIntake *intake) {
    PerfStream *stream = g_new(PerfStream, 1);
    struct stat file;
    *stream = (PerfStream){.descriptor = descriptor,
                           .intake = intake,
                           .offset = extent.offset,
                           .next_offset = extent.offset,
                           .unread = extent.size,
                           .to_end = extent.size == PERF_STREAM_TO_END,
                           .endless = fstat(descriptor, &file) == 0 && !S_ISREG(file.st_mode),
                           .plain.bytes = g_malloc(BUFFER_BYTES)};
    return stream;
}

void perf_stream_close(PerfStream *stream) {
    ZSTD_freeDStream(stream->zstd);
    g_free(stream->plain.bytes);
    g_free(stream->expanded.bytes);
    g_free(stream);
}

static size_t held(const Buffer *buffer) {
    return buffer->end - buffer->start;
}

static void make_room(Buffer *buffer) {
    memmove(buffer->bytes, buffer->bytes + buffer->start, held(buffer));
    *buffer = (Buffer){buffer->bytes, 0, held(buffer)};
}

/* Gives an empty record if the buffer holds only part of one. */
static bool take_record(Buffer *buffer, PerfBytes *record, GError **error) {
    struct perf_event_header header;
    *record = (PerfBytes){0};
    if (held(buffer) < sizeof header) return true;
    memcpy(&header, buffer->bytes + buffer->start, sizeof header);
    if (header.size < sizeof header) return fail(error, "a record claims a size of %u bytes", header.size);
    if (header.type == 0 || header.type > UINT8_MAX) return fail(error, "no record has the type %u", header.type);
    if (header.size > held(buffer)) return true;
    *record = (PerfBytes){buffer->bytes + buffer->start, header.size};
    buffer->start += header.size;
    return true;
}

/* The number of bytes added; 0 at the end, and -1 on failure. */
static ssize_t read_more(PerfStream *stream, GError **error) {
    Buffer *plain = &stream->plain;
    make_room(plain);
    const ssize_t got = TEMP_FAILURE_RETRY(
        read(stream->descriptor, plain->bytes + plain->end, MIN(BUFFER_BYTES - plain->end, stream->unread)));
    if (got < 0) return fail_errno(error, "cannot read it"), -1;
    plain->end += got;
    stream->unread -= got;
    stream->intake->read_bytes += got;
    return !stream->endless || spool_allows((int64_t)stream->intake->read_bytes, error) ? got : -1;
}

/* The data's stated size cannot end inside a record. The file can, when its recorder was stopped. */
static bool reach_end(PerfStream *stream, bool inside_record, GError **error) {
    if (inside_record && !stream->unread) {
        fail(error, "a record runs past the end of the data");
        return perf_stream_blame(stream, error);
    }
    stream->cut |= inside_record || held(&stream->expanded) || (stream->unread && !stream->to_end);
    stream->plain.start = stream->plain.end;
    return true;
}

/* After a crash, what was never written reads as zeroes. A pipe may give them without end. */
static bool rest_is_blank(PerfStream *stream) {
    Buffer *plain = &stream->plain;
    const uint64_t enough = stream->intake->read_bytes + 64 * MIB;
    do {
        for (; held(plain); plain->start++)
            if (plain->bytes[plain->start]) return false;
    } while (stream->intake->read_bytes < enough && read_more(stream, NULL) > 0);
    return true;
}

static bool next_plain(PerfStream *stream, PerfBytes *record, GError **error) {
    stream->offset = stream->next_offset;
    while (take_record(&stream->plain, record, error)) {
        stream->next_offset += record->size;
        if (record->size) return true;
        const ssize_t got = read_more(stream, error);
        if (got <= 0) return got == 0 && reach_end(stream, held(&stream->plain), error);
    }
    if (!stream->to_end || !rest_is_blank(stream)) return perf_stream_blame(stream, error);
    g_clear_error(error);
    return stream->cut = true;
}

/* `kept`, if any, gets a copy. */
static bool skip_payload(PerfStream *stream, uint64_t size, GByteArray *kept, GError **error) {
    for (stream->next_offset += size; size > held(&stream->plain);) {
        if (kept) g_byte_array_append(kept, stream->plain.bytes + stream->plain.start, held(&stream->plain));
        size -= held(&stream->plain);
        stream->plain.start = stream->plain.end;
        const ssize_t got = read_more(stream, error);
        if (got > 0) continue;
        stream->next_offset = stream->offset;
        return got == 0 && reach_end(stream, true, error);
    }
    if (kept) g_byte_array_append(kept, stream->plain.bytes + stream->plain.start, size);
    stream->plain.start += size;
    return true;
}

static bool expand_more(PerfStream *stream, GError **error) {
    make_room(&stream->expanded);
    ZSTD_outBuffer out = {stream->expanded.bytes, BUFFER_BYTES, stream->expanded.end};
    const size_t result = ZSTD_decompressStream(stream->zstd, &out, &stream->compressed);
    if (ZSTD_isError(result)) return fail(error, "zstd cannot expand it (%s)", ZSTD_getErrorName(result));
    PerfIntake *intake = stream->intake;
    intake->expanded_bytes += out.pos - stream->expanded.end;
    stream->expanded.end = out.pos;
    stream->zstd_has_more = out.pos == out.size || stream->compressed.pos < stream->compressed.size;
    if (intake->expanded_bytes > FREE_BYTES + intake->read_bytes * MOST_EXPANSION)
        return fail(error, "it expands to over %d times its size, which is the limit", MOST_EXPANSION);
    return intake->expanded_records <= FREE_RECORDS + intake->read_bytes * MOST_RECORDS_A_BYTE ||
           fail(error, "it expands to over %d records a byte, which is the limit", MOST_RECORDS_A_BYTE);
}

/* Gives an empty record when the compressed piece in hand is used up. A record may go on in the next piece. */
static bool next_expanded(PerfStream *stream, PerfBytes *record, GError **error) {
    while (take_record(&stream->expanded, record, error)) {
        stream->intake->expanded_records += record->size > 0;
        if (record->size || !stream->zstd_has_more) return true;
        if (!expand_more(stream, error)) break;
    }
    return perf_stream_blame(stream, error);
}

static void start_expanding(PerfStream *stream, PerfBytes piece) {
    if (!stream->zstd) {
        stream->zstd = ZSTD_createDStream(); /* which refuses a window of over 128 MiB */
        stream->expanded.bytes = g_malloc(BUFFER_BYTES);
    }
    stream->compressed = (ZSTD_inBuffer){piece.bytes, piece.size};
    stream->zstd_has_more = true;
}

/* Deals with a record that only carries something else, and then empties it. */
static bool unwrap(PerfStream *stream, PerfBytes *record, GError **error) {
    struct perf_event_header header;
    PerfCursor cursor = cursor_in_record(*record, &header);
    uint64_t payload = 0;
    switch (header.type) {
    case PERF_DATA_COMPRESSED: start_expanding(stream, cursor_bytes(&cursor, cursor.left, "data")); break;
    case PERF_DATA_COMPRESSED2:
        start_expanding(stream, cursor_bytes(&cursor, cursor_u64(&cursor, "size"), "compressed data"));
        break;
    case PERF_DATA_TRACING: payload = cursor_u32(&cursor, "size"); break;
    case PERF_DATA_HARDWARE_TRACE: stream->intake->trace_bytes += payload = cursor_u64(&cursor, "size"); break;
    default: return true;
    }
    record->size = 0;
    if (!cursor_check(&cursor, "a record", error)) return perf_stream_blame(stream, error);
    GByteArray *tracing = stream->intake->tracing;
    const bool wanted = header.type == PERF_DATA_TRACING && tracing && tracing->len + payload <= MOST_TRACING_BYTES;
    return skip_payload(stream, payload, wanted ? tracing : NULL, error);
}

bool perf_stream_next(PerfStream *stream, PerfBytes *record, GError **error) {
    for (*record = (PerfBytes){0}; !record->size && !stream->cut;) {
        stream->was_expanded = true;
        if (stream->zstd && !next_expanded(stream, record, error)) return false;
        if (record->size) break;
        stream->was_expanded = false;
        if (!next_plain(stream, record, error)) return false;
        if (!record->size) break;
        if (!unwrap(stream, record, error)) return false;
    }
    return true;
}

bool perf_stream_blame(const PerfStream *stream, GError **error) {
    g_prefix_error(error, "damaged %sat offset %" PRIu64 ": ", stream->was_expanded ? "in the compressed record " : "",
                   stream->offset);
    return false;
}

bool perf_stream_is_cut(const PerfStream *stream) {
    return stream->cut;
}

uint64_t perf_stream_offset(const PerfStream *stream) {
    return stream->offset;
}
