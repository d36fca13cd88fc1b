/* What `record` asks of machines with PEBS, IBS, SPE, LBR or two kinds of core, and how it steps down. */
#include "support/fake_pmu.h"

#include "formats/perf_data/write_record.h"
#include "linux/perf_rings.h"
#include "model/run.h"
#include "sampling/callchain.h"
#include "sampling/event_choice.h"

#include <errno.h>

#define SKYLAKE "GenuineIntel-6-55-7"
#define ALDER_LAKE "GenuineIntel-6-97-2"
#define ZEN_3 "AuthenticAMD-25-21-0"

static Pmus *pmus;
static Run *run;
static GPtrArray *events;
static GError *error;

static void forget(void) {
    g_clear_pointer(&events, g_ptr_array_unref);
    g_clear_pointer(&pmus, pmus_destroy);
    g_clear_pointer(&run, run_destroy);
    g_clear_error(&error);
}

/* Returns the first event's attribute. */
static const struct perf_event_attr *choose(SamplingRequest request) {
    forget();
    pmus = pmus_create();
    run = run_create("record");
    run->capture = schema_create(&capture_schema);
    events = sampling_choose(pmus, &request, run->capture, run->warnings, &error);
    return events ? &((Event *)events->pdata[0])->attr : NULL;
}

static const CapturedEvent *captured(guint index) {
    g_assert_cmpuint(index, <, run->capture->events->len);
    return run->capture->events->pdata[index];
}

static void assert_warned(const char *words) {
    g_assert_cmpuint(run->warnings->len, ==, 1);
    g_assert_nonnull(strstr(run->warnings->pdata[0], words));
}

static void finish(void) {
    forget();
    fake_pmu_stop();
}

static void start_intel(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu_write("cpu/caps/max_precise", "2");
    fake_pmu.most_precise = 2;
}

static void add_memory_events(const char *pmu) {
    const char *const files[][2] = {{"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
                                    {"events/mem-stores", "event=0xd0,umask=0x82"},
                                    {"format/ldlat", "config1:0-15"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(pmu, files[i][0], NULL);
        fake_pmu_write(path, files[i][1]);
    }
}

static void test_pebs(void) {
    start_intel();
    const struct perf_event_attr *attr = choose((SamplingRequest){0});
    g_assert_true(attr->type == PERF_TYPE_HARDWARE && attr->precise_ip == 2 && attr->freq && attr->sample_freq == 4000);
    g_assert_cmpstr(captured(0)->precise, ==, "PEBS");
    g_assert_cmpuint(run->warnings->len, ==, 0);
    g_assert_cmpint(choose((SamplingRequest){"cycles:ppp"})->precise_ip, ==, 2);
    assert_warned("precision 2 here, not 3");
    fake_pmu.user_only = true;
    attr = choose((SamplingRequest){0});
    g_assert_true(attr->precise_ip == 2 && attr->exclude_kernel && run->capture->no_kernel);
    finish();
}

static void test_memory_samples(void) {
    start_intel();
    add_memory_events("cpu");
    const struct perf_event_attr *attr = choose((SamplingRequest){.data = true});
    const uint64_t fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
    g_assert_true(attr->config == 0x1cd && attr->config1 == 30 && attr->precise_ip == 2);
    g_assert_cmphex(attr->sample_type & fields, ==, fields);
    g_assert_cmpstr(captured(1)->name, ==, "cpu/mem-stores/P");
    fake_pmu_write("cpu/events/mem-loads-aux", "event=0x03,umask=0x82");
    g_assert_cmphex(choose((SamplingRequest){.data = true})->config, ==, 0x8203);
    g_assert_cmpint(sampling_leader(events, 1), ==, 0);
    g_assert_cmpint(sampling_leader(events, 2), ==, -1);
    fake_pmu.most_precise = 0; /* as in most VMs: the events are listed, and PEBS is not there */
    attr = choose((SamplingRequest){.data = true});
    g_assert_true(attr->type == PERF_TYPE_HARDWARE && attr->sample_type & PERF_SAMPLE_REGS_USER);
    g_assert_null(captured(0)->precise);
    finish();
}

static void test_ibs(void) {
    fake_pmu_start(ZEN_3, false);
    fake_pmu_write("ibs_op/type", G_STRINGIFY(FAKE_IBS_TYPE));
    fake_pmu_write("ibs_op/format/cnt_ctl", "config:19");
    fake_pmu.most_precise = 2;
    fake_pmu.precise_by_ibs = true;
    const struct perf_event_attr *attr = choose((SamplingRequest){0});
    g_assert_true(attr->precise_ip == 2 && !attr->exclude_guest);
    g_assert_cmpstr(captured(0)->precise, ==, "IBS");
    attr = choose((SamplingRequest){.data = true});
    g_assert_true(attr->type == FAKE_IBS_TYPE && attr->config == 1 << 19);
    fake_pmu.user_only = true;
    attr = choose((SamplingRequest){.data = true});
    g_assert_true(attr->type == PERF_TYPE_HARDWARE && !attr->precise_ip && attr->exclude_guest);
    assert_warned("no memory samples");
    fake_pmu_write("ibs_op/format/swfilt", "config2:0");
    attr = choose((SamplingRequest){.data = true});
    g_assert_true(attr->type == FAKE_IBS_TYPE && attr->config2 == 1 && attr->exclude_kernel);
    g_assert_cmpuint(run->warnings->len, ==, 0);
    finish();
}

static void test_unwinding_is_not_precise(void) {
    start_intel();
    g_assert_cmpint(choose((SamplingRequest){.stacks = STACKS_DWARF})->precise_ip, ==, 0);
    g_assert_cmpuint(run->warnings->len, ==, 0);
    g_assert_cmpint(choose((SamplingRequest){.stacks = STACKS_FP})->precise_ip, ==, 2);
    g_assert_cmpint(choose((SamplingRequest){"cycles:pp", .stacks = STACKS_DWARF})->precise_ip, ==, 2);
    assert_warned("stacks may be wrong");
    finish();
}

/* Arm's driver accepts any precision. */
static void test_spe(void) {
    fake_pmu_start(SKYLAKE, false);
    fake_pmu_write("arm_spe_0/type", "30");
    fake_pmu.most_precise = 3;
    g_assert_cmpint(choose((SamplingRequest){0})->precise_ip, ==, 0);
    assert_warned("SPE was not used");
    g_assert_null(choose((SamplingRequest){"arm_spe/config=1/"}));
    g_assert_nonnull(strstr(error->message, "hardware trace"));
    finish();
}

static void test_branches(void) {
    start_intel();
    fake_pmu.keeps_branches = true;
    g_assert_cmphex(choose((SamplingRequest){.branches = true})->branch_sample_type, ==, PERF_SAMPLE_BRANCH_ANY);
    g_assert_true(choose((SamplingRequest){.stacks = STACKS_LBR})->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
    g_assert_false(choose((SamplingRequest){"cpu-clock", .branches = true})->sample_type & PERF_SAMPLE_BRANCH_STACK);
    assert_warned("the file has none");
    fake_pmu.keeps_branches = false;
    const struct perf_event_attr *attr = choose((SamplingRequest){.stacks = STACKS_LBR});
    g_assert_true(!attr->precise_ip && !attr->branch_sample_type && attr->sample_stack_user);
    assert_warned("DWARF");
    finish();
}

static void test_hybrid(void) {
    fake_pmu_start(ALDER_LAKE, true);
    choose((SamplingRequest){"{cycles,instructions}"});
    g_assert_cmpuint(events->len, ==, 4);
    FOR_EACH (const Event, event, events) {
        const bool on_atom = event->attr.config >> PERF_PMU_TYPE_SHIFT == FAKE_ATOM_TYPE;
        g_assert_true(sampling_fits_cpu(event, on_atom) && !sampling_fits_cpu(event, !on_atom));
        g_assert_cmpint(sampling_leader(events, event_index), ==, event_index < 2 ? -1 : (int)event_index - 2);
    }
    fake_pmu.dead = true;
    choose((SamplingRequest){0});
    g_assert_cmpuint(events->len, ==, 1);
    finish();
}

static void test_down_to_the_timer(void) {
    start_intel();
    fake_pmu.dead_cycles = true;
    g_assert_cmpint(choose((SamplingRequest){"cycles:u,instructions"})->type, ==, PERF_TYPE_SOFTWARE);
    g_assert_cmpstr(captured(0)->name, ==, "cpu-clock:u");
    g_assert_cmpstr(run->capture->no_counters, ==, "its counter opens, but counts nothing");
    fake_pmu.dead_cycles = false;
    fake_pmu.cannot_sample = true;
    g_assert_true(choose((SamplingRequest){0})->sample_type & PERF_SAMPLE_REGS_USER);
    g_assert_cmpstr(run->capture->no_counters, ==, "its counter can count, but not sample");
    g_assert_null(choose((SamplingRequest){"instructions"}));
    finish();
}

static PerfWords words_of(const void *words, size_t bytes) {
    return (PerfWords){words, bytes / sizeof(uint64_t)};
}

static const struct perf_branch_entry calls[] = {{.from = 0x200, .to = 0x100}, {.from = 0x300, .to = 0x1f0}};

static void test_recorded_calls_become_a_chain(void) {
    const uint64_t walked[] = {PERF_CONTEXT_KERNEL, 0xffff1, PERF_CONTEXT_USER, 0x110, 0xbad};
    const uint64_t wanted[] = {PERF_CONTEXT_KERNEL, 0xffff1, PERF_CONTEXT_USER, 0x110, 0x201, 0x301};
    const PerfSample sample = {
        .chain = words_of(walked, sizeof walked), .branch_count = 2, .branches = words_of(calls, sizeof calls)};
    CallChain chain;
    chain_of_sample(&chain, NULL, &(struct perf_event_attr){.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK},
                    &sample);
    g_assert_cmpmem(chain.words, chain.count * sizeof *chain.words, wanted, sizeof wanted);
}

static void test_hardware_fields_are_written(void) {
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW |
                                                  PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC};
    perf_rings_shape(&attr);
    const PerfSample sample = {.address = 0x4000,
                               .weight = 77,
                               .data_source = 0x42,
                               .raw = {(const uint8_t *)"bytes", 5},
                               .branch_count = 2,
                               .branches = words_of(calls, sizeof calls)};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    perf_record_encode(bytes, &attr, 1, &(PerfRecord){PERF_RECORD_SAMPLE, .cpu = 3, .sample = sample});
    PerfRecord read;
    g_assert_true(perf_record_decode(&attr, (PerfBytes){bytes->data, bytes->len}, &read, NULL));
    g_assert_true(read.cpu == 3 && read.sample.address == 0x4000 && read.sample.weight == 77);
    g_assert_true(read.sample.data_source == 0x42 && perf_sample_branch(&read.sample, 1).to == 0x1f0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sampling/pebs", test_pebs);
    g_test_add_func("/sampling/memory", test_memory_samples);
    g_test_add_func("/sampling/ibs", test_ibs);
    g_test_add_func("/sampling/unwinding", test_unwinding_is_not_precise);
    g_test_add_func("/sampling/spe", test_spe);
    g_test_add_func("/sampling/branches", test_branches);
    g_test_add_func("/sampling/hybrid", test_hybrid);
    g_test_add_func("/sampling/timer", test_down_to_the_timer);
    g_test_add_func("/sampling/recorded-calls", test_recorded_calls_become_a_chain);
    g_test_add_func("/sampling/hardware-fields", test_hardware_fields_are_written);
    return g_test_run();
}
