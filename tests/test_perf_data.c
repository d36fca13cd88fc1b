/* The decoder, on records built word by word in the order that linux/perf_event.h gives. */
#include "formats/perf_data/record.h"

#define ALL_FIELDS ((PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1) & ~PERF_SAMPLE_WEIGHT)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

// clang-format off
static const uint64_t everything[] = {
    77,                              /* identifier */
    0x1000, PAIR(10, 11), 500, 0x2000, 77, 78, PAIR(3, 0), 9000, /* ip to period */
    2, 600, 300, 41, 77, 0, 42, 79, 0, /* a group of two, with its times, ids and losses */
    2, PERF_CONTEXT_USER, 0x1000,    /* call chain */
    PAIR(4, 0xabcd),                 /* raw */
    1, 31, 0x10, 0x20, 1, 5,         /* a branch, with the hardware's index before it and its counters after */
    PERF_SAMPLE_REGS_ABI_64, 61, 62, /* the user's registers */
    16, 0x51, 0x52, 8,               /* a stack that is half filled */
    PAIR(120, 7 << 16 | 140),        /* weights */
    0x68, 0x69,                      /* data source, transaction */
    PERF_SAMPLE_REGS_ABI_NONE,       /* no registers at the interrupt */
    0x3000, 12, 4096, 1 << 21,       /* physical address, cgroup, page sizes */
    8, 0x99,                         /* trace */
};
// clang-format on

static const struct perf_event_attr asks_for_everything = {.sample_type = ALL_FIELDS,
                                                           .read_format = PERF_FORMAT_LOST * 2 - 1,
                                                           .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1 << 19,
                                                           .sample_regs_user = 0x5,
                                                           .sample_regs_intr = 0xff,
                                                           .sample_id_all = true};

/* The record starts at an odd address, and ends where its allocation does. */
static PerfBytes record_in(uint8_t **storage, uint32_t type, uint16_t misc, const void *body, size_t size) {
    const struct perf_event_header header = {type, misc, sizeof header + size};
    *storage = g_malloc(1 + header.size);
    memcpy(*storage + 1, &header, sizeof header);
    memcpy(*storage + 1 + sizeof header, body, size);
    return (PerfBytes){*storage + 1, header.size};
}

static void check_arrays(const PerfSample *sample) {
    g_assert_cmpuint(sample->reading_count, ==, 2);
    g_assert_cmpuint(perf_sample_reading(sample, 1).value, ==, 42);
    g_assert_cmpuint(perf_sample_reading(sample, 1).id, ==, 79);
    g_assert_cmpuint(sample->running_ns, ==, 300);
    g_assert_cmpuint(perf_word(sample->chain, sample->chain.count - 1), ==, 0x1000);
    g_assert_cmpmem(sample->raw.bytes, sample->raw.size, "\xcd\xab\0", 4);
    g_assert_cmpuint(sample->branch_count, ==, 1);
    g_assert_cmpuint(perf_sample_branch(sample, 0).to, ==, 0x20);
    g_assert_true(perf_sample_branch(sample, 0).mispred);
    g_assert_cmpuint(perf_word(sample->user_registers.values, 1), ==, 62);
    g_assert_cmpuint(sample->interrupt_registers.values.count, ==, 0);
    g_assert_cmpmem(sample->stack.bytes, sample->stack.size, &(uint64_t){0x51}, 8);
    g_assert_cmpmem(sample->aux.bytes, sample->aux.size, &(uint64_t){0x99}, 8);
}

static void test_every_field(void) {
    g_autofree uint8_t *storage = NULL;
    const PerfBytes bytes = record_in(&storage, PERF_RECORD_SAMPLE, 0, everything, sizeof everything);
    PerfRecord record;
    g_assert_true(perf_record_decode(&asks_for_everything, bytes, &record, NULL));
    const PerfSample *sample = &record.sample;
    const uint64_t got[] = {record.pid,          record.tid,
                            record.cpu,          record.time,
                            record.id,           sample->ip,
                            sample->address,     sample->period,
                            sample->weight,      sample->weights[0],
                            sample->weights[1],  sample->data_source,
                            sample->transaction, sample->physical_address,
                            sample->cgroup,      sample->code_page_size};
    const uint64_t wanted[] = {10, 11, 3, 500, 77, 0x1000, 0x2000, 9000, 120, 140, 7, 0x68, 0x69, 0x3000, 12, 1 << 21};
    g_assert_cmpmem(got, sizeof got, wanted, sizeof wanted);
    check_arrays(sample);
}

static void test_every_shortening_is_refused(void) {
    for (size_t size = 0; size < sizeof everything; size++) {
        g_autofree uint8_t *storage = NULL;
        g_autoptr(GError) error = NULL;
        PerfRecord record;
        const PerfBytes bytes = record_in(&storage, PERF_RECORD_SAMPLE, 0, everything, size);
        g_assert_false(perf_record_decode(&asks_for_everything, bytes, &record, &error));
        g_assert_true(g_str_has_prefix(error->message, "a sample is too short for its "));
    }
}

static void test_count_that_would_wrap(void) {
    const struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_CALLCHAIN};
    const uint64_t body[] = {UINT64_C(1) << 61, 0};
    g_autofree uint8_t *storage = NULL;
    g_autoptr(GError) error = NULL;
    PerfRecord record;
    g_assert_false(
        perf_record_decode(&attr, record_in(&storage, PERF_RECORD_SAMPLE, 0, body, sizeof body), &record, &error));
    g_assert_cmpstr(error->message, ==, "a sample is too short for its call chain");
}

static void test_lone_counter(void) {
    const struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_READ,
                                         .sample_period = 1000,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID};
    const uint64_t body[] = {41, 600, 77};
    g_autofree uint8_t *storage = NULL;
    PerfRecord record;
    g_assert_true(
        perf_record_decode(&attr, record_in(&storage, PERF_RECORD_SAMPLE, 0, body, sizeof body), &record, NULL));
    g_assert_cmpuint(perf_sample_reading(&record.sample, 0).value, ==, 41);
    g_assert_cmpuint(perf_sample_reading(&record.sample, 0).id, ==, 77);
    g_assert_cmpuint(record.sample.period, ==, 1000);
}

static void test_ids_at_the_end(void) {
    const struct perf_event_attr attr = {.sample_id_all = true, .sample_type = ALL_FIELDS & ~PERF_SAMPLE_IDENTIFIER};
    const uint64_t body[] = {PAIR(20, 21), PAIR(10, 11), 500, 77, 78, PAIR(3, 0)};
    g_autofree uint8_t *storage = NULL;
    const PerfBytes bytes =
        record_in(&storage, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, body, sizeof body);
    PerfRecord record;
    g_assert_true(perf_record_decode(&attr, bytes, &record, NULL));
    g_assert_cmpuint(perf_record_id(&attr, bytes), ==, 77);
    g_assert_true(record.tid == 11 && record.time == 500 && record.cpu == 3);
    g_assert_true(record.context_switch.out && !record.context_switch.preempted);
    g_assert_cmpint(record.context_switch.other_tid, ==, 21);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/perf-data/every-field", test_every_field);
    g_test_add_func("/perf-data/every-shortening-is-refused", test_every_shortening_is_refused);
    g_test_add_func("/perf-data/count-that-would-wrap", test_count_that_would_wrap);
    g_test_add_func("/perf-data/lone-counter", test_lone_counter);
    g_test_add_func("/perf-data/ids-at-the-end", test_ids_at_the_end);
    return g_test_run();
}
