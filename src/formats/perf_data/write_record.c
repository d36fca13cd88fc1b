#include "formats/perf_data/write_record.h"

static const uint8_t zeroes[PERF_BUILD_ID_BYTES];

void put_padding(GByteArray *out, size_t start) {
    put_bytes(out, zeroes, (start - out->len) % sizeof(uint64_t));
}

size_t put_record_start(GByteArray *out, uint32_t type, uint16_t misc) {
    const struct perf_event_header header = {type, misc};
    put_bytes(out, &header, sizeof header);
    return out->len - sizeof header;
}

void put_record_end(GByteArray *out, size_t start) {
    put_padding(out, start);
    const uint16_t size = out->len - start;
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
    if (size != out->len - start) g_byte_array_set_size(out, start);
}

static void put_pair(GByteArray *out, uint32_t first, uint32_t second) {
    put_bytes(out, (uint32_t[]){first, second}, 2 * sizeof(uint32_t));
}

static void put_words(GByteArray *out, uint64_t heading, PerfWords words) {
    put_u64(out, heading);
    put_bytes(out, words.bytes, words.count * sizeof(uint64_t));
}

/* Its size takes in the padding that brings the next field to a word's boundary. */
static void put_raw(GByteArray *out, PerfBytes raw) {
    const size_t start = out->len;
    put_u32(out, raw.size + (-(raw.size + sizeof(uint32_t)) % sizeof(uint64_t)));
    put_bytes(out, raw.bytes, raw.size);
    put_padding(out, start);
}

static void put_sample(GByteArray *out, uint64_t fields, uint64_t id, const PerfRecord *record) {
    const PerfSample *sample = &record->sample;
    put_bytes(out, (uint64_t[]){id, sample->ip}, 2 * sizeof(uint64_t));
    put_pair(out, record->pid, record->tid);
    put_u64(out, record->time);
    if (fields & PERF_SAMPLE_ADDR) put_u64(out, sample->address);
    put_pair(out, record->cpu, 0);
    if (fields & PERF_SAMPLE_PERIOD) put_u64(out, sample->period);
    if (fields & PERF_SAMPLE_CALLCHAIN) put_words(out, sample->chain.count, sample->chain);
    if (fields & PERF_SAMPLE_RAW) put_raw(out, sample->raw);
    if (fields & PERF_SAMPLE_BRANCH_STACK) put_words(out, sample->branch_count, sample->branches);
    if (fields & PERF_SAMPLE_WEIGHT) put_u64(out, sample->weight);
    if (fields & PERF_SAMPLE_DATA_SRC) put_u64(out, sample->data_source);
}

static void put_file_identity(GByteArray *out, const PerfMapping *mapping) {
    const PerfBytes id = mapping->build_id;
    if (!id.size) {
        put_bytes(out, (uint64_t[]){0, mapping->inode, mapping->generation}, 3 * sizeof(uint64_t));
        return;
    }
    put_bytes(out, (uint8_t[4]){id.size}, 4);
    put_bytes(out, id.bytes, id.size);
    put_bytes(out, zeroes, PERF_BUILD_ID_BYTES - id.size);
}

static void put_mapping(GByteArray *out, uint32_t type, const PerfMapping *mapping) {
    put_pair(out, mapping->pid, mapping->tid);
    put_bytes(out, (uint64_t[]){mapping->start, mapping->length, mapping->file_offset}, 3 * sizeof(uint64_t));
    if (type == PERF_RECORD_MMAP2) {
        put_file_identity(out, mapping);
        put_pair(out, mapping->protection, mapping->flags);
    }
    put_text(out, mapping->path);
}

static void put_body(GByteArray *out, uint64_t id, const PerfRecord *record) {
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: put_mapping(out, record->type, &record->mapping); break;
    case PERF_RECORD_COMM:
        put_pair(out, record->name.pid, record->name.tid);
        put_text(out, record->name.text);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        put_pair(out, record->task.pid, record->task.parent_pid);
        put_pair(out, record->task.tid, record->task.parent_tid);
        put_u64(out, record->time);
        break;
    case PERF_RECORD_LOST: put_bytes(out, (uint64_t[]){id, record->lost}, 2 * sizeof(uint64_t)); break;
    default: put_bytes(out, record->body.bytes, record->body.size);
    }
}

void perf_record_encode(GByteArray *out, const struct perf_event_attr *attr, uint64_t id, const PerfRecord *record) {
    const bool by_build_id = record->type == PERF_RECORD_MMAP2 && record->mapping.build_id.size;
    const uint16_t misc = record->misc | (by_build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    const size_t start = put_record_start(out, record->type, misc);
    if (record->type == PERF_RECORD_SAMPLE) {
        put_sample(out, attr->sample_type, id, record);
    } else {
        put_body(out, id, record);
        put_padding(out, start);
        put_pair(out, record->pid, record->tid);
        put_u64(out, record->time);
        put_pair(out, record->cpu, 0);
        put_u64(out, id);
    }
    put_record_end(out, start);
}
