#include "formats/perf_data/writer.h"

#include "base/secrets.h"
#include "formats/perf_data/write_record.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    struct perf_event_attr attr;
    const char *name; /* interned */
    uint64_t id;
} WrittenEvent;

struct PerfWriter {
    int descriptor;
    bool piped;
    int failure; /* an errno, or 0 */
    GPtrArray *events;
    PerfFileHeader header;
    GByteArray *features[PERF_FEATURE_BITS]; /* NULL for those that are absent */
    GHashTable *identified;                  /* the paths in the table of build ids */
    uint64_t first_ns, last_ns;              /* of the samples */
    GByteArray *backlog;
    uint64_t written;
};

PerfWriter *perf_writer_create(int descriptor, bool piped) {
    PerfWriter *writer = g_new(PerfWriter, 1);
    *writer = (PerfWriter){.descriptor = descriptor,
                           .piped = piped,
                           .events = g_ptr_array_new_with_free_func(g_free),
                           .identified = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .backlog = g_byte_array_new()};
    memcpy(writer->header.magic, PERF_DATA_MAGIC, sizeof writer->header.magic);
    return writer;
}

void perf_writer_destroy(PerfWriter *writer) {
    for (int bit = 0; bit < PERF_FEATURE_BITS; bit++) g_clear_pointer(&writer->features[bit], g_byte_array_unref);
    g_ptr_array_unref(writer->events);
    g_hash_table_unref(writer->identified);
    g_byte_array_unref(writer->backlog);
    g_free(writer);
}

guint perf_writer_add_event(PerfWriter *writer, const struct perf_event_attr *attr, const char *name) {
    WrittenEvent event = {*attr, g_intern_string(name), writer->events->len + 1};
    event.attr.size = sizeof *attr;
    g_ptr_array_add(writer->events, g_memdup2(&event, sizeof event));
    return writer->events->len - 1;
}

static GByteArray *feature(PerfWriter *writer, PerfFeature bit) {
    return writer->features[bit] ?: (writer->features[bit] = g_byte_array_new());
}

static void put_sized_text(GByteArray *out, const char *text) {
    put_u32(out, (strlen(text) / sizeof(uint64_t) + 1) * sizeof(uint64_t));
    const size_t start = out->len;
    put_text(out, text);
    put_padding(out, start);
}

static void describe_nodes(GByteArray *out, const GPtrArray *nodes) {
    put_u32(out, nodes->len);
    FOR_EACH (const PerfNode, node, nodes) {
        put_u32(out, node->number);
        put_u64(out, node->total_kib);
        put_u64(out, node->free_kib);
        put_sized_text(out, node->cpus);
    }
}

static void describe_origin(PerfWriter *writer, const PerfOrigin *origin) {
    const char *const texts[] = {[PERF_FEATURE_HOST] = origin->host,
                                 [PERF_FEATURE_RELEASE] = origin->release,
                                 [PERF_FEATURE_VERSION] = origin->version,
                                 [PERF_FEATURE_ARCH] = origin->arch,
                                 [PERF_FEATURE_CPU_NAME] = origin->cpu_name};
    for (size_t bit = 0; bit < G_N_ELEMENTS(texts); bit++)
        if (texts[bit]) put_sized_text(feature(writer, bit), texts[bit]);
    put_u32(feature(writer, PERF_FEATURE_CPU_COUNT), origin->cpus);
    put_u32(feature(writer, PERF_FEATURE_CPU_COUNT), origin->online_cpus);
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, word, origin->command) g_ptr_array_add(command, g_strdup(word));
    secrets_mask_words(command);
    put_u32(feature(writer, PERF_FEATURE_COMMAND), command->len);
    FOR_EACH (const char, word, command) put_sized_text(feature(writer, PERF_FEATURE_COMMAND), word);
    if (origin->nodes) describe_nodes(feature(writer, PERF_FEATURE_NODES), origin->nodes);
    if (origin->tracing) put_bytes(feature(writer, PERF_FEATURE_TRACING), origin->tracing->data, origin->tracing->len);
}

static void describe_events(PerfWriter *writer) {
    GByteArray *out = feature(writer, PERF_FEATURE_EVENTS);
    put_u32(out, writer->events->len);
    put_u32(out, sizeof(struct perf_event_attr));
    FOR_EACH (const WrittenEvent, event, writer->events) {
        put_bytes(out, &event->attr, sizeof event->attr);
        put_u32(out, 1);
        put_sized_text(out, event->name);
        put_u64(out, event->id);
        if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) feature(writer, PERF_FEATURE_BRANCHES);
    }
}

/* The size of the data and the features' bits stay zero until the file is finished. */
static void begin_file(PerfWriter *writer) {
    PerfFileHeader *header = &writer->header;
    const size_t count = writer->events->len;
    header->size = sizeof *header;
    header->attr_size = sizeof(struct perf_event_attr) + sizeof(PerfSection);
    header->attrs = (PerfSection){sizeof *header + count * sizeof(uint64_t), count * header->attr_size};
    header->data.offset = header->attrs.offset + header->attrs.size;
    put_bytes(writer->backlog, header, sizeof *header);
    FOR_EACH (const WrittenEvent, event, writer->events) put_u64(writer->backlog, event->id);
    FOR_EACH (const WrittenEvent, event, writer->events) {
        const PerfSection ids = {sizeof *header + event_index * sizeof event->id, sizeof event->id};
        put_bytes(writer->backlog, &event->attr, sizeof event->attr);
        put_bytes(writer->backlog, &ids, sizeof ids);
    }
}

/* The formats of tracepoints may outgrow a record, so they follow one. */
static void put_piped_feature(GByteArray *out, PerfFeature bit, const GByteArray *contents) {
    const bool follows = bit == PERF_FEATURE_TRACING;
    const size_t start = put_record_start(out, follows ? PERF_DATA_TRACING : PERF_DATA_FEATURE, 0);
    if (follows) {
        put_u32(out, contents->len + -contents->len % sizeof(uint64_t));
        put_record_end(out, start);
    } else {
        put_u64(out, bit);
    }
    put_bytes(out, contents->data, contents->len);
    put_padding(out, start);
    if (!follows) put_record_end(out, start);
}

static void begin_pipe(PerfWriter *writer) {
    GByteArray *out = writer->backlog;
    writer->header.size = offsetof(PerfFileHeader, attr_size);
    put_bytes(out, &writer->header, writer->header.size);
    FOR_EACH (const WrittenEvent, event, writer->events) {
        const size_t start = put_record_start(out, PERF_DATA_ATTR, 0);
        put_bytes(out, &event->attr, sizeof event->attr);
        put_u64(out, event->id);
        put_record_end(out, start);
    }
    for (int bit = 0; bit < PERF_FEATURE_BITS; bit++)
        if (writer->features[bit]) put_piped_feature(out, bit, writer->features[bit]);
}

void perf_writer_begin(PerfWriter *writer, const PerfOrigin *origin) {
    describe_origin(writer, origin);
    describe_events(writer);
    (writer->piped ? begin_pipe : begin_file)(writer);
    /* A file that is never finished has no features, and so only these to name its events. */
    FOR_EACH (const WrittenEvent, event, writer->events) {
        const size_t start = put_record_start(writer->backlog, PERF_DATA_EVENT_UPDATE, 0);
        put_u64(writer->backlog, PERF_UPDATE_NAME);
        put_u64(writer->backlog, event->id);
        put_text(writer->backlog, event->name);
        put_record_end(writer->backlog, start);
    }
}

void perf_writer_add(PerfWriter *writer, guint event, const PerfRecord *record) {
    if (writer->failure) return;
    const WrittenEvent *written = writer->events->pdata[event];
    perf_record_encode(writer->backlog, &written->attr, written->id, record);
    if (record->type != PERF_RECORD_SAMPLE) return;
    writer->first_ns = writer->first_ns ?: record->time;
    writer->last_ns = MAX(writer->last_ns, record->time);
}

void perf_writer_add_build_id(PerfWriter *writer, const char *path, PerfBytes id, bool in_kernel) {
    if (!g_hash_table_add(writer->identified, g_strdup(path))) return;
    GByteArray *out = feature(writer, PERF_FEATURE_BUILD_IDS);
    PerfBuildId entry = {.pid = -1, .size = id.size};
    entry.header.misc = PERF_BUILD_ID_HAS_SIZE | (in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    memcpy(entry.id, id.bytes, id.size);
    const size_t start = out->len;
    put_bytes(out, &entry, sizeof entry);
    put_text(out, path);
    put_record_end(out, start);
}

/* The backlog starts with a whole record, so after a failure a file is cut back to there. */
static bool write_backlog(PerfWriter *writer) {
    GByteArray *backlog = writer->backlog;
    for (size_t done = 0; !writer->failure && done < backlog->len;) {
        const ssize_t moved = TEMP_FAILURE_RETRY(write(writer->descriptor, backlog->data + done, backlog->len - done));
        if (moved >= 0) {
            done += moved;
            continue;
        }
        writer->failure = errno;
        if (!writer->piped && ftruncate(writer->descriptor, writer->written) != 0) break;
    }
    if (!writer->failure) writer->written += backlog->len;
    g_byte_array_set_size(backlog, 0);
    errno = writer->failure;
    return !writer->failure;
}

bool perf_writer_flush(PerfWriter *writer) {
    GByteArray *out = writer->backlog;
    if (out->len) put_record_end(out, put_record_start(out, PERF_DATA_FINISHED_ROUND, 0));
    return write_backlog(writer);
}

static void put_features(PerfWriter *writer) {
    uint64_t offset = writer->written;
    for (int bit = 0; bit < PERF_FEATURE_BITS; bit++) offset += writer->features[bit] ? sizeof(PerfSection) : 0;
    for (int bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (!writer->features[bit]) continue;
        writer->header.features[bit / 64] |= UINT64_C(1) << bit % 64;
        put_bytes(writer->backlog, &(PerfSection){offset, writer->features[bit]->len}, sizeof(PerfSection));
        offset += writer->features[bit]->len;
    }
    for (int bit = 0; bit < PERF_FEATURE_BITS; bit++)
        if (writer->features[bit]) put_bytes(writer->backlog, writer->features[bit]->data, writer->features[bit]->len);
}

bool perf_writer_finish(PerfWriter *writer) {
    if (!perf_writer_flush(writer) || writer->piped) return !writer->failure;
    PerfFileHeader *header = &writer->header;
    header->data.size = writer->written - header->data.offset;
    put_u64(feature(writer, PERF_FEATURE_TIME_SPAN), writer->first_ns);
    put_u64(feature(writer, PERF_FEATURE_TIME_SPAN), writer->last_ns);
    put_features(writer);
    return write_backlog(writer) && pwrite(writer->descriptor, header, sizeof *header, 0) == sizeof *header;
}

uint64_t perf_writer_bytes(const PerfWriter *writer) {
    return writer->written;
}

size_t perf_writer_backlog(const PerfWriter *writer) {
    return writer->backlog->len;
}
