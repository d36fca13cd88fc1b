#include "formats/perf_data/header.h"

#include "base/schema.h"
#include "formats/perf_data/cursor.h"
#include "formats/perf_data/reader.h"
#include "formats/perf_data/stream.h"
#include "linux/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define SWAPPED_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"
#define MOST_SECTION_BYTES (64 * MIB)

enum { MAGIC_BYTES = 8, PIPED_HEADER_BYTES = 16, MOST_ATTR_BYTES = 4096 };

typedef struct {
    int descriptor;
    uint64_t size;
    PerfFileHeader header;
    PerfFile *file;
    uint64_t id_bytes;
} Header;

bool perf_data_starts(const void *bytes, size_t length) {
    return length >= MAGIC_BYTES &&
           (!memcmp(bytes, PERF_DATA_MAGIC, MAGIC_BYTES) || !memcmp(bytes, SWAPPED_MAGIC, MAGIC_BYTES) ||
            !memcmp(bytes, FIRST_MAGIC, MAGIC_BYTES));
}

/* Recordings are often packed for sending. */
static const char *packer_of(const char *start) {
    static const char *const packers[][2] = {
        {"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\3757zXZ", "xz"}, {"BZh", "bzip2"}, {"PK\3\4", "zip"}};
    for (size_t i = 0; i < G_N_ELEMENTS(packers); i++)
        if (!memcmp(start, packers[i][0], strlen(packers[i][0]))) return packers[i][1];
    return NULL;
}

static bool check_start(const char *magic, size_t length, GError **error) {
    if (!length) return fail(error, "it is empty");
    if (packer_of(magic)) return fail(error, "it is packed by %s: unpack it first", packer_of(magic));
    if (!memcmp(magic, SWAPPED_MAGIC, MAGIC_BYTES))
        return fail(error, "it was recorded on a big-endian machine, and only little-endian files can be read");
    if (!memcmp(magic, FIRST_MAGIC, MAGIC_BYTES))
        return fail(error, "it is in the format of perf 3.3 and earlier, which cannot be read");
    if (memcmp(magic, PERF_DATA_MAGIC, MIN(length, MAGIC_BYTES)) != 0)
        return fail(error, "not a perf.data file: it does not start with " PERF_DATA_MAGIC);
    return length == PIPED_HEADER_BYTES || fail(error, "cut short at offset %zu, inside its header", length);
}

static bool read_start(int descriptor, PerfFileHeader *header, GError **error) {
    size_t length = 0;
    for (ssize_t got = 1; got && length < PIPED_HEADER_BYTES; length += got)
        if ((got = TEMP_FAILURE_RETRY(read(descriptor, (char *)header + length, PIPED_HEADER_BYTES - length))) < 0)
            return fail_errno(error, "cannot read it");
    return check_start(header->magic, length, error);
}

static bool is_inside(const Header *header, PerfSection section) {
    return section.offset <= header->size && section.size <= header->size - section.offset;
}

/* The caller frees it. NULL on failure. */
static uint8_t *read_section(const Header *header, PerfSection section, const char *what, GError **error) {
    if (!is_inside(header, section)) {
        fail(error,
             "cut short or damaged: it ends at offset %" PRIu64 ", inside or before its %s (%" PRIu64
             " bytes at offset %" PRIu64 ")",
             header->size, what, section.size, section.offset);
        return NULL;
    }
    if (section.size > MOST_SECTION_BYTES) {
        fail(error, "damaged at offset %" PRIu64 ": its %s may have at most %" PRId64 " MiB", section.offset, what,
             MOST_SECTION_BYTES / MIB);
        return NULL;
    }
    g_autofree uint8_t *bytes = g_malloc(section.size + 1);
    if (pread(header->descriptor, bytes, section.size, section.offset) == (ssize_t)section.size)
        return g_steal_pointer(&bytes);
    fail_errno(error, "cannot read its %s", what);
    return NULL;
}

static bool blame(uint64_t offset, GError **error) {
    g_prefix_error(error, "damaged at offset %" PRIu64 ": ", offset);
    return false;
}

static bool read_event(Header *header, PerfBytes entry, uint64_t offset, GError **error) {
    PerfSection place;
    entry.size -= sizeof place;
    memcpy(&place, entry.bytes + entry.size, sizeof place);
    g_autofree uint8_t *ids = place.size ? read_section(header, place, "event ids", error) : NULL;
    if (place.size && !ids) return false;
    if ((header->id_bytes += place.size) > header->size)
        return fail(error, "the events' lists of ids overlap") || blame(offset, error);
    return perf_file_add_event(header->file, entry, (PerfWords){ids, place.size / sizeof(uint64_t)}, error) ||
           blame(offset, error);
}

static bool read_events(Header *header, GError **error) {
    const uint64_t each = header->header.attr_size;
    const PerfSection attrs = header->header.attrs;
    if (each < PERF_ATTR_SIZE_VER0 + sizeof(PerfSection) || each > MOST_ATTR_BYTES)
        return fail(error, "an event's description cannot have %" PRIu64 " bytes", each) ||
               blame(offsetof(PerfFileHeader, attr_size), error);
    if (!attrs.size || attrs.size % each)
        return fail(error, "%" PRIu64 " bytes cannot hold events of %" PRIu64 " each", attrs.size, each) ||
               blame(offsetof(PerfFileHeader, attrs), error);
    g_autofree uint8_t *bytes = read_section(header, attrs, "list of events", error);
    for (uint64_t at = 0; bytes && at < attrs.size; at += each)
        if (!read_event(header, (PerfBytes){bytes + at, each}, attrs.offset + at, error)) return false;
    return bytes != NULL;
}

static bool has_feature(const Header *header, int feature) {
    return header->header.features[feature / 64] >> feature % 64 & 1;
}

static bool read_feature(const Header *header, int feature, uint64_t entry, GError **error) {
    g_autofree PerfSection *place =
        (PerfSection *)read_section(header, (PerfSection){entry, sizeof *place}, "closing notes", error);
    g_autofree uint8_t *bytes = place ? read_section(header, *place, "closing notes", error) : NULL;
    return bytes && (perf_file_add_feature(header->file, feature, (PerfBytes){bytes, place->size}, error) ||
                     blame(place->offset, error));
}

/* The samples can do without them. */
static void read_features(const Header *header) {
    g_autoptr(GError) first_fault = NULL;
    uint64_t entry = header->header.data.offset + header->header.data.size;
    for (int feature = 0; feature < PERF_FEATURE_BITS; feature++) {
        if (!has_feature(header, feature)) continue;
        if (perf_feature_is_read(feature)) read_feature(header, feature, entry, first_fault ? NULL : &first_fault);
        entry += sizeof(PerfSection);
    }
    if (first_fault)
        texts_add(header->file->warnings, "The file is %s. Its samples are whole, but names may be missing.",
                  first_fault->message);
}

static bool read_rest_of_header(Header *header, GError **error) {
    const uint64_t size = header->header.size;
    if (size < offsetof(PerfFileHeader, features) || size > MOST_ATTR_BYTES)
        return fail(error, "a header cannot have %" PRIu64 " bytes", size) ||
               blame(offsetof(PerfFileHeader, size), error);
    g_autofree uint8_t *bytes = read_section(header, (PerfSection){0, size}, "header", error);
    if (!bytes) return false;
    memcpy(&header->header, bytes, MIN(size, sizeof header->header));
    const PerfSection data = header->header.data;
    if (data.offset < size || data.offset > header->size || data.size > INT64_MAX)
        return fail(error,
                    "cut short or damaged: it ends at offset %" PRIu64 ", and cannot hold %" PRIu64
                    " bytes of data at offset %" PRIu64,
                    header->size, data.size, data.offset);
    return true;
}

/* Whether the table of features starts where the records would, as in a finished file that has none. */
static bool is_followed_by_features(const Header *header) {
    const uint64_t table = header->header.data.offset;
    uint64_t count = 0;
    for (int feature = 0; feature < PERF_FEATURE_BITS; feature++) count += has_feature(header, feature);
    PerfSection first;
    return count && pread(header->descriptor, &first, sizeof first, table) == sizeof first &&
           first.offset == table + count * sizeof first;
}

/* A recorder fills in the data's size, and writes the features, only as it ends. */
static bool read_seekable(Header *header, PerfSection *data, GError **error) {
    if (!read_rest_of_header(header, error) || !read_events(header, error)) return false;
    *data = header->header.data;
    header->file->from_stat = data->size && has_feature(header, PERF_FEATURE_STAT);
    header->file->in_directory = has_feature(header, PERF_FEATURE_DIRECTORY);
    if (!data->size && !is_followed_by_features(header))
        data->size = PERF_STREAM_TO_END;
    else if (is_inside(header, *data))
        read_features(header);
    return lseek(header->descriptor, data->offset, SEEK_SET) >= 0 || fail_errno(error, "cannot read it");
}

static bool make_seekable(int *descriptor, const PerfFileHeader *start, GError **error) {
    const int pipe = *descriptor, spool = spool_open(error);
    if (spool < 0) return false;
    *descriptor = spool;
    const bool copied = spool_add(spool, start, PIPED_HEADER_BYTES, error) && spool_add_rest(spool, pipe, error);
    close(pipe);
    return copied;
}

bool perf_header_read(int *descriptor, PerfFile *file, PerfSection *data, GError **error) {
    Header header = {.file = file};
    struct stat status;
    if (fstat(*descriptor, &status) != 0) return fail_errno(error, "cannot read it");
    if (!read_start(*descriptor, &header.header, error)) return false;
    if (S_ISREG(status.st_mode) && status.st_nlink)
        file->written_s = status.st_mtim.tv_sec + status.st_mtim.tv_nsec * 1e-9;
    file->piped = header.header.size == PIPED_HEADER_BYTES;
    *data = (PerfSection){PIPED_HEADER_BYTES, PERF_STREAM_TO_END};
    if (file->piped) return true;
    if (!S_ISREG(status.st_mode) && !make_seekable(descriptor, &header.header, error)) return false;
    header.descriptor = *descriptor;
    header.size = lseek(*descriptor, 0, SEEK_END);
    return read_seekable(&header, data, error);
}
