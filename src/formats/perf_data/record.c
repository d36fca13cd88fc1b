#include "formats/perf_data/record.h"

#include "arch/thread.h"
#include "formats/perf_data/cursor.h"

#include <sys/mman.h>

enum {
    BRANCH_WORDS = sizeof(struct perf_branch_entry) / sizeof(uint64_t),
    BRANCHES_HAVE_COUNTERS = 1 << 19, /* in branch_sample_type, since Linux 6.8 */
    TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                     PERF_SAMPLE_IDENTIFIER,
};

static size_t bits_in(uint64_t mask) {
    return __builtin_popcountll(mask);
}

static inline uint64_t word_if(PerfCursor *cursor, bool present, const char *field) {
    return present ? cursor_u64(cursor, field) : 0;
}

static inline void take_thread_and_time(PerfCursor *cursor, uint64_t fields, PerfRecord *record) {
    if (fields & PERF_SAMPLE_TID) {
        record->pid = cursor_u32(cursor, "process id");
        record->tid = cursor_u32(cursor, "thread id");
    }
    record->time = word_if(cursor, fields & PERF_SAMPLE_TIME, "time");
}

static inline void take_id_and_cpu(PerfCursor *cursor, uint64_t fields, PerfRecord *record) {
    if (fields & PERF_SAMPLE_ID) record->id = cursor_u64(cursor, "event id");
    word_if(cursor, fields & PERF_SAMPLE_STREAM_ID, "stream id");
    if (!(fields & PERF_SAMPLE_CPU)) return;
    record->cpu = cursor_u32(cursor, "CPU");
    cursor_u32(cursor, "CPU");
}

static size_t words_in_reading(uint64_t format) {
    return 1 + bits_in(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

/* A group's times come before its values. A lone counter's come between its value and its id. */
static void take_readings(PerfCursor *cursor, uint64_t format, PerfSample *sample) {
    const PerfCursor start = *cursor;
    const uint64_t first = cursor_u64(cursor, "counter values");
    sample->read_format = format;
    sample->enabled_ns = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, "counter values");
    sample->running_ns = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, "counter values");
    if (format & PERF_FORMAT_GROUP) {
        sample->readings = cursor_words(cursor, first, words_in_reading(format), "counter values");
        sample->reading_count = sample->readings.count / words_in_reading(format);
    } else {
        cursor_words(cursor, 1, words_in_reading(format) - 1, "counter values");
        sample->readings = (PerfWords){start.at, (cursor->at - start.at) / sizeof(uint64_t)};
        sample->reading_count = 1;
    }
}

PerfReading perf_sample_reading(const PerfSample *sample, size_t index) {
    const uint64_t format = sample->read_format;
    const size_t at = index * words_in_reading(format);
    const size_t times = bits_in(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    const size_t id_at = at + 1 + (format & PERF_FORMAT_GROUP ? 0 : times);
    return (PerfReading){perf_word(sample->readings, at),
                         format & PERF_FORMAT_ID ? perf_word(sample->readings, id_at) : 0};
}

static void take_branches(PerfCursor *cursor, uint64_t kinds, PerfSample *sample) {
    const uint64_t count = cursor_u64(cursor, "branches");
    word_if(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX, "branches");
    sample->branches = cursor_words(cursor, count, BRANCH_WORDS, "branches");
    sample->branch_count = sample->branches.count / BRANCH_WORDS;
    if (kinds & BRANCHES_HAVE_COUNTERS) cursor_words(cursor, count, 1, "branch counters");
}

struct perf_branch_entry perf_sample_branch(const PerfSample *sample, size_t index) {
    struct perf_branch_entry branch;
    memcpy(&branch, sample->branches.bytes + index * sizeof branch, sizeof branch);
    return branch;
}

static PerfRegisters take_registers(PerfCursor *cursor, uint64_t mask) {
    const uint64_t abi = cursor_u64(cursor, "registers");
    return (PerfRegisters){abi, mask, cursor_words(cursor, abi ? bits_in(mask) : 0, 1, "registers")};
}

bool perf_registers_unpack(const PerfRegisters *sampled, Registers *registers) {
    if (sampled->abi != PERF_SAMPLE_REGS_ABI_64) return false;
    uint64_t values[64], present[64];
    size_t count = 0;
    for (uint64_t wanted = sampled_register_mask; wanted; wanted &= wanted - 1, count++) {
        const uint64_t bit = wanted & -wanted;
        present[count] = (sampled->mask & bit) != 0;
        values[count] = present[count] ? perf_word(sampled->values, bits_in(sampled->mask & (bit - 1))) : 0;
    }
    Registers presence;
    registers_from_sample(present, &presence);
    registers_from_sample(values, registers);
    for (int number = 0; number < MAX_REGISTERS; number++)
        if (!presence.general[number]) registers->known &= ~(1U << number);
    return presence.pc;
}

/* The kernel reserves the whole size, and says afterwards how much of it it could fill. */
static PerfBytes take_stack(PerfCursor *cursor) {
    PerfBytes stack = cursor_bytes(cursor, cursor_u64(cursor, "stack"), "stack");
    const uint64_t filled = word_if(cursor, stack.size, "stack");
    if (filled > stack.size) cursor_bytes(cursor, UINT64_MAX, "stack");
    stack.size = MIN(stack.size, filled);
    return stack;
}

static void take_weight(PerfCursor *cursor, uint64_t fields, PerfSample *sample) {
    const union perf_sample_weight weight = {.full = cursor_u64(cursor, "weight")};
    sample->weight = weight.full;
    if (!(fields & PERF_SAMPLE_WEIGHT_STRUCT)) return;
    sample->weight = weight.var1_dw;
    sample->weights[0] = weight.var2_w;
    sample->weights[1] = weight.var3_w;
}

/* In the order in which the kernel writes them, which is not that of their bits. */
static void take_sample(PerfCursor *cursor, const struct perf_event_attr *attr, PerfRecord *record) {
    const uint64_t fields = attr->sample_type;
    PerfSample *sample = &record->sample;
    record->id = word_if(cursor, fields & PERF_SAMPLE_IDENTIFIER, "event id");
    sample->ip = word_if(cursor, fields & PERF_SAMPLE_IP, "instruction's address");
    take_thread_and_time(cursor, fields, record);
    sample->address = word_if(cursor, fields & PERF_SAMPLE_ADDR, "data address");
    take_id_and_cpu(cursor, fields, record);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(cursor, "period") : attr->sample_period;
    if (fields & PERF_SAMPLE_READ) take_readings(cursor, attr->read_format, sample);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = cursor_words(cursor, cursor_u64(cursor, "call chain"), 1, "call chain");
    if (fields & PERF_SAMPLE_RAW) sample->raw = cursor_bytes(cursor, cursor_u32(cursor, "raw data"), "raw data");
    if (fields & PERF_SAMPLE_BRANCH_STACK) take_branches(cursor, attr->branch_sample_type, sample);
    if (fields & PERF_SAMPLE_REGS_USER) sample->user_registers = take_registers(cursor, attr->sample_regs_user);
    if (fields & PERF_SAMPLE_STACK_USER) sample->stack = take_stack(cursor);
    if (fields & PERF_SAMPLE_WEIGHT_TYPE) take_weight(cursor, fields, sample);
    sample->data_source = word_if(cursor, fields & PERF_SAMPLE_DATA_SRC, "data source");
    sample->transaction = word_if(cursor, fields & PERF_SAMPLE_TRANSACTION, "transaction");
    if (fields & PERF_SAMPLE_REGS_INTR) sample->interrupt_registers = take_registers(cursor, attr->sample_regs_intr);
    sample->physical_address = word_if(cursor, fields & PERF_SAMPLE_PHYS_ADDR, "physical address");
    sample->cgroup = word_if(cursor, fields & PERF_SAMPLE_CGROUP, "cgroup");
    sample->data_page_size = word_if(cursor, fields & PERF_SAMPLE_DATA_PAGE_SIZE, "page size");
    sample->code_page_size = word_if(cursor, fields & PERF_SAMPLE_CODE_PAGE_SIZE, "page size");
    if (fields & PERF_SAMPLE_AUX) sample->aux = cursor_bytes(cursor, cursor_u64(cursor, "trace"), "trace");
}

static size_t trailer_bytes(const struct perf_event_attr *attr) {
    return attr->sample_id_all ? bits_in(attr->sample_type & TRAILER_FIELDS) * sizeof(uint64_t) : 0;
}

/* Takes the ids off the end of any record but a sample. */
static void take_trailer(PerfCursor *cursor, const struct perf_event_attr *attr, PerfRecord *record) {
    const size_t size = trailer_bytes(attr);
    if (size > cursor->left) cursor_bytes(cursor, size, "ids");
    if (!size || cursor->overrun) return;
    cursor->left -= size;
    PerfCursor trailer = {cursor->at + cursor->left, size};
    take_thread_and_time(&trailer, attr->sample_type, record);
    take_id_and_cpu(&trailer, attr->sample_type, record);
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER) record->id = cursor_u64(&trailer, "ids");
}

static void take_file_identity(PerfCursor *cursor, uint16_t misc, PerfMapping *mapping) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const PerfBytes size = cursor_bytes(cursor, sizeof(uint32_t), "build id");
        mapping->build_id = cursor_bytes(cursor, PERF_BUILD_ID_BYTES, "build id");
        if (!cursor->overrun) mapping->build_id.size = MIN(size.bytes[0], PERF_BUILD_ID_BYTES);
        return;
    }
    cursor_u64(cursor, "device");
    mapping->inode = cursor_u64(cursor, "inode");
    mapping->generation = cursor_u64(cursor, "inode");
}

static void take_mapping(PerfCursor *cursor, PerfRecord *record) {
    PerfMapping *mapping = &record->mapping;
    mapping->pid = cursor_u32(cursor, "process id");
    mapping->tid = cursor_u32(cursor, "thread id");
    mapping->start = cursor_u64(cursor, "address");
    mapping->length = cursor_u64(cursor, "length");
    mapping->file_offset = cursor_u64(cursor, "file offset");
    if (record->type == PERF_RECORD_MMAP2) {
        take_file_identity(cursor, record->misc, mapping);
        mapping->protection = cursor_u32(cursor, "protection");
        mapping->flags = cursor_u32(cursor, "flags");
    }
    /* The first kernels with MMAP2 left its protection empty. */
    if (!mapping->protection)
        mapping->protection = PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_WRITE : PROT_EXEC);
    mapping->path = cursor_text(cursor, "path");
}

static void take_name(PerfCursor *cursor, PerfRecord *record) {
    record->name.pid = cursor_u32(cursor, "process id");
    record->name.tid = cursor_u32(cursor, "thread id");
    record->name.text = cursor_text(cursor, "name");
    record->name.by_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void take_task(PerfCursor *cursor, PerfRecord *record) {
    record->task.pid = cursor_u32(cursor, "process id");
    record->task.parent_pid = cursor_u32(cursor, "process id");
    record->task.tid = cursor_u32(cursor, "thread id");
    record->task.parent_tid = cursor_u32(cursor, "thread id");
}

static void take_switch(PerfCursor *cursor, PerfRecord *record) {
    const bool names_other = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    record->context_switch.out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    record->context_switch.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    record->context_switch.other_pid = names_other ? (int32_t)cursor_u32(cursor, "process id") : -1;
    record->context_switch.other_tid = names_other ? (int32_t)cursor_u32(cursor, "thread id") : -1;
}

static void take_loss(PerfCursor *cursor, PerfRecord *record) {
    word_if(cursor, record->type == PERF_RECORD_LOST, "event id");
    record->lost = cursor_u64(cursor, "count");
}

static const struct {
    const char *name;
    void (*take)(PerfCursor *cursor, PerfRecord *record);
} kinds[] = {
    [PERF_RECORD_MMAP] = {"a mapping", take_mapping},
    [PERF_RECORD_MMAP2] = {"a mapping", take_mapping},
    [PERF_RECORD_COMM] = {"a thread's naming", take_name},
    [PERF_RECORD_FORK] = {"a fork", take_task},
    [PERF_RECORD_EXIT] = {"an exit", take_task},
    [PERF_RECORD_SWITCH] = {"a context switch", take_switch},
    [PERF_RECORD_SWITCH_CPU_WIDE] = {"a context switch", take_switch},
    [PERF_RECORD_LOST] = {"a note of lost records", take_loss},
    [PERF_RECORD_LOST_SAMPLES] = {"a note of lost samples", take_loss},
};

bool perf_record_decode(const struct perf_event_attr *attr, PerfBytes bytes, PerfRecord *record, GError **error) {
    struct perf_event_header header;
    PerfCursor cursor = cursor_in_record(bytes, &header);
    *record = (PerfRecord){.type = header.type, .misc = header.misc, .pid = -1, .tid = -1, .cpu = -1};
    if (header.type != PERF_RECORD_SAMPLE) take_trailer(&cursor, attr, record);
    record->body = (PerfBytes){cursor.at, cursor.left};
    if (header.type == PERF_RECORD_SAMPLE) {
        take_sample(&cursor, attr, record);
        return cursor_check(&cursor, "a sample", error);
    }
    const bool known = header.type < G_N_ELEMENTS(kinds) && kinds[header.type].take;
    if (known) kinds[header.type].take(&cursor, record);
    return cursor_check(&cursor, known ? kinds[header.type].name : "a record", error);
}

uint64_t perf_record_id(const struct perf_event_attr *attr, PerfBytes bytes) {
    const uint64_t fields = attr->sample_type;
    const bool at_edge = fields & PERF_SAMPLE_IDENTIFIER;
    struct perf_event_header header;
    PerfCursor cursor = cursor_in_record(bytes, &header);
    if (!at_edge && !(fields & PERF_SAMPLE_ID)) return 0;
    if (header.type == PERF_RECORD_SAMPLE) {
        const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        cursor_words(&cursor, at_edge ? 0 : bits_in(fields & before), 1, "ids");
    } else {
        const size_t from_end = 1 + (at_edge ? 0 : bits_in(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
        cursor_bytes(&cursor, attr->sample_id_all ? cursor.left - from_end * sizeof(uint64_t) : UINT64_MAX, "ids");
    }
    return cursor_u64(&cursor, "ids");
}
