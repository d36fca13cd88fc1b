/* The tests in which threads stream through memory. */
#include "base/units.h"
#include "bench/modes.h"
#include "bench/nodes.h"
#include "linux/memory.h"
#include "model/costs.h"

#define MLC_BYTES (100 * MIB) /* for each thread */
#define TUNING_SHARE 0.35
#define MOST_TUNING_S 0.5

static const int64_t default_delays[] = {0,   2,    8,    15,   50,   100,  200,  300,  400,  500,
                                         700, 1000, 1300, 1700, 2500, 3500, 5000, 9000, 20000};

static size_t bytes_for_each(const MemPlan *plan) {
    if (plan->request->bytes) return plan->request->bytes;
    const int threads = plan->request->shared ? 1 : cpus_count(plan->cpus);
    const double affordable = floor(plan->room / 3 / threads / MIB) * MIB;
    return (size_t)fmax(plan_dram_bytes(plan, threads), fmin(MLC_BYTES, affordable));
}

static Traffic ordered_as_asked(const MemPlan *plan, Traffic traffic) {
    traffic.stride = plan->request->stride ?: LINE_BYTES;
    traffic.random = plan->request->random_traffic;
    return traffic;
}

static Traffic mlc_traffic(const MemPlan *plan, const NamedMix *named, size_t bytes) {
    return ordered_as_asked(plan, traffic_between(named->mix, plan->vector_bytes ?: 16, bytes));
}

static Traffic kernel_traffic(const MemPlan *plan, const NamedMix *named, size_t bytes) {
    return ordered_as_asked(plan, traffic_within(named->mix, plan->vector_bytes ?: kernel_widest_bytes(), bytes));
}

/* Some mixes, and what they need. */
typedef struct {
    size_t bytes; /* as -b gives it */
    int count;
    const NamedMix *mixes[MAX(STANDARD_MIXES, KERNEL_COUNT)];
    Traffic traffics[MAX(STANDARD_MIXES, KERNEL_COUNT)];
    size_t extent; /* of the largest */
} Load;

static void load_add(Load *load, const NamedMix *mix, Traffic traffic) {
    load->mixes[load->count] = mix;
    load->traffics[load->count++] = traffic;
    load->extent = MAX(load->extent, traffic_extent(&traffic));
}

/* The mix that was asked for, or else the first few of the standard ones. */
static Load mlc_load(const MemPlan *plan, int standard_mixes) {
    Load load = {bytes_for_each(plan)};
    const NamedMix *first = plan->request->mix ?: mlc_mixes;
    for (const NamedMix *mix = first; mix < first + (plan->request->mix ? 1 : standard_mixes); mix++)
        load_add(&load, mix, mlc_traffic(plan, mix, load.bytes));
    return load;
}

static Load kernel_load(const MemPlan *plan) {
    Load load = {bytes_for_each(plan)};
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (plan->request->kernels >> i & 1)
            load_add(&load, &named_kernels[i], kernel_traffic(plan, &named_kernels[i], load.bytes));
    return load;
}

static double load_bytes(const MemPlan *plan, const Load *load, const Cpus *cpus) {
    const double page = plan->pages == PAGES_SMALL ? SMALL_PAGE_BYTES : HUGE_PAGE_BYTES;
    return ceil(load->extent / page) * page * (plan->request->shared ? 1 : cpus_count(cpus));
}

static bool check_load(const MemPlan *plan, const Load *load, double bytes, int node, GError **error) {
    for (const Traffic *traffic = load->traffics; traffic < load->traffics + load->count; traffic++) {
        if (traffic->stride % LINE_BYTES) return fail(error, "-l: traffic moves whole lines, so give a multiple of 64");
        if (!traffic_fits(traffic))
            return fail(error, "a buffer of %s is too small for this traffic at a stride of %s",
                        format_bytes(load->bytes).text, format_bytes(traffic->stride).text);
    }
    return buffer_check_room(bytes, plan->pages, node, error);
}

static LoadSetup setup_for(const MemPlan *plan, const Load *load) {
    return (LoadSetup){plan->cpus, load->extent, plan->pages, plan->node, plan->request->shared};
}

static LoadGenerator *start_generator(const LoadSetup *setup, const Load *load, MemoryTest *test, GError **error) {
    LoadGenerator *generator = generator_create(setup, error);
    if (generator) test_note_pages(test, generator_buffer(generator));
    test->buffer_bytes = load->bytes;
    if (!test->cpus) test->cpus = cpus_to_list(setup->cpus);
    if (!test->traffic && load->count == 1) test->traffic = g_strdup(load->mixes[0]->name);
    return generator;
}

static Traffic tuned(const MemPlan *plan, LoadGenerator *generator, const Traffic *traffic, Freedom freedom) {
    return generator_tune(generator, traffic, freedom, fmin(TUNING_SHARE * test_seconds(plan), MOST_TUNING_S));
}

static MemoryResult *add_result(const MemPlan *plan, LoadGenerator *generator, const Traffic *traffic,
                                MemoryTest *test) {
    const Throughput throughput = generator_measure(generator, traffic, AS_MEMORY_SEES, test_seconds(plan));
    MemoryResult *result = schema_append(test->results, &memory_result_schema);
    result->delay = traffic->delay;
    result->method = traffic_describe(traffic);
    result->ns = throughput.ns;
    result->bytes_per_s = throughput.bytes_per_s;
    return result;
}

static bool check_mixes(const MemPlan *plan, GError **error) {
    const Load load = mlc_load(plan, STANDARD_MIXES);
    return check_load(plan, &load, load_bytes(plan, &load, plan->cpus), plan->node, error);
}

static bool run_mixes(const MemPlan *plan, MemoryTest *test, GError **error) {
    const Load load = mlc_load(plan, STANDARD_MIXES);
    const LoadSetup setup = setup_for(plan, &load);
    g_autoptr(LoadGenerator) generator = start_generator(&setup, &load, test, error);
    for (int i = 0; generator && i < load.count; i++) {
        plan_report(plan, (double)i / load.count, load.mixes[i]->name);
        const Traffic traffic =
            tuned(plan, generator, &load.traffics[i], (Freedom){.delay = test->mode == TEST_MAX_BANDWIDTH});
        add_result(plan, generator, &traffic, test)->name = g_strdup(load.mixes[i]->name);
    }
    return generator;
}

const TestSteps peak_injection_test = {check_mixes, run_mixes}, max_bandwidth_test = {check_mixes, run_mixes};

static bool check_matrix(const MemPlan *plan, GError **error) {
    const Load load = mlc_load(plan, 1);
    g_autoptr(Nodes) rows = nodes_of(plan->cpus), columns = nodes_usable();
    for (EACH_CPU(row, rows)) {
        g_autoptr(Cpus) cpus = node_cpus(row, plan->cpus);
        for (EACH_CPU(column, columns))
            if (!check_load(plan, &load, load_bytes(plan, &load, cpus), column, error)) return false;
    }
    return true;
}

static bool run_cell(const MemPlan *plan, const Load *load, int row, int column, MemoryTest *test, GError **error) {
    g_autoptr(Cpus) cpus = node_cpus(row, plan->cpus);
    LoadSetup setup = setup_for(plan, load);
    setup.cpus = cpus;
    setup.node = column;
    g_autoptr(LoadGenerator) generator = start_generator(&setup, load, test, error);
    if (!generator) return false;
    const Traffic traffic = tuned(plan, generator, &load->traffics[0], (Freedom){0});
    MemoryResult *result = add_result(plan, generator, &traffic, test);
    result->node = row;
    result->memory_node = generator_buffer(generator)->node != ANY_NODE ? generator_buffer(generator)->node : column;
    return true;
}

static bool run_matrix(const MemPlan *plan, MemoryTest *test, GError **error) {
    const Load load = mlc_load(plan, 1);
    g_autoptr(Nodes) rows = nodes_of(plan->cpus), columns = nodes_usable();
    test->cpus = cpus_to_list(plan->cpus);
    for (EACH_CPU(row, rows))
        for (EACH_CPU(column, columns)) {
            plan_report(plan, ratio(test->results->len, cpus_count(rows) * cpus_count(columns)),
                        "bandwidth between nodes");
            if (!run_cell(plan, &load, row, column, test, error)) return false;
        }
    return true;
}

const TestSteps bandwidth_matrix_test = {check_matrix, run_matrix};

static Cpus *loading_cpus(const MemPlan *plan) {
    Cpus *cpus = cpus_copy(plan->cpus);
    if (plan->request->traffic_only) return cpus;
    g_autoptr(Cpus) core = cpus_grouped_with(plan->cpu, "thread_siblings");
    if (plan->request->one_per_core) cpus_remove_all(cpus, core);
    cpus_remove(cpus, plan->cpu);
    return cpus;
}

static bool check_loaded(const MemPlan *plan, GError **error) {
    g_autoptr(Cpus) cpus = loading_cpus(plan);
    if (cpus_is_empty(cpus))
        return fail(error,
                    "--loaded_latency needs two cores: CPU %d measures latency, and none is left to make "
                    "traffic. -T makes traffic alone",
                    plan->cpu);
    const Load load = mlc_load(plan, 1);
    const double chain_bytes = plan->request->traffic_only ? 0 : test_chain_shape(plan).bytes;
    return check_load(plan, &load, load_bytes(plan, &load, cpus) + chain_bytes, plan->node, error) &&
           test_check_chain(plan, error);
}

Chart *chart_loaded_latency(GPtrArray *charts, const GPtrArray *results) {
    Chart *chart = chart_add(charts, CHART_LINES, "loaded_latency", "Latency under load");
    chart->x = axis_named("traffic", "GB/s", false);
    chart->y = axis_named("latency", "ns", false);
    chart->method = g_strdup("One thread follows a chain while the others stream, with a delay after every four "
                             "lines. The median of the trials, and the 10th to 90th percentiles.");
    Series *series = chart_add_series(chart, "latency");
    FOR_EACH (const MemoryResult, result, results)
        series_add(series, result->bytes_per_s.value / 1e9, result->ns.value, result->ns.low, result->ns.high);
    return chart;
}

typedef struct {
    const MemPlan *plan;
    Buffer *buffer;
    Chain chain;
    GError **error;
} Chaser;

static void prepare_chaser(void *context) {
    Chaser *chaser = context;
    const ChainShape shape = test_chain_shape(chaser->plan);
    chaser->buffer = buffer_create(shape.bytes, chaser->plan->pages, chaser->plan->node, chaser->error);
    if (chaser->buffer) chaser->chain = chain_build(chaser->buffer->bytes, shape);
}

static void try_delays(const MemPlan *plan, LoadGenerator *generator, Traffic traffic, MemoryTest *test) {
    const int64_t *delays = plan->delays ? (const int64_t *)plan->delays->data : default_delays;
    const size_t count = plan->delays ? plan->delays->len : G_N_ELEMENTS(default_delays);
    for (size_t i = 0; i < count; i++) {
        plan_report(plan, (double)i / count, "latency under load");
        traffic.delay = delays[i];
        MemoryResult *result = add_result(plan, generator, &traffic, test);
        if (plan->request->traffic_only)
            result->ns = measured_missing("-T leaves out the thread that measures latency");
        else
            result->cpu = plan->cpu;
    }
}

static bool run_loaded(const MemPlan *plan, MemoryTest *test, GError **error) {
    g_autoptr(Cpus) cpus = loading_cpus(plan);
    const Load load = mlc_load(plan, 1);
    LoadSetup setup = setup_for(plan, &load);
    Chaser chaser = {plan, .error = error};
    setup.cpus = cpus;
    if (!plan->request->traffic_only) {
        if (!cpus_call_on(plan->cpu, prepare_chaser, &chaser))
            return fail(error, "cannot pin a thread to CPU %d", plan->cpu);
        if (!chaser.buffer) return false;
        test_note_pages(test, chaser.buffer);
        setup.chain = &chaser.chain;
        setup.chasing_cpu = plan->cpu;
    }
    g_autoptr(Buffer) chased = chaser.buffer;
    g_autoptr(LoadGenerator) generator = start_generator(&setup, &load, test, error);
    if (!generator) return false;
    try_delays(plan, generator, tuned(plan, generator, &load.traffics[0], (Freedom){0}), test);
    if (chased) chart_loaded_latency(plan->run->charts, test->results);
    return true;
}

const TestSteps loaded_latency_test = {check_loaded, run_loaded};

Bandwidth *test_kernel(GPtrArray *bandwidths, LoadGenerator *generator, const NamedMix *kernel, const Traffic *traffic,
                       Freedom freedom, double seconds) {
    const Traffic fastest = generator_tune(generator, traffic, freedom, fmin(TUNING_SHARE * seconds, MOST_TUNING_S));
    const Throughput throughput = generator_measure(generator, &fastest, AS_PROGRAM_SEES, (1 - TUNING_SHARE) * seconds);
    Bandwidth *bandwidth = schema_append(bandwidths, &bandwidth_schema);
    bandwidth->kernel = g_strdup(kernel->name);
    bandwidth->threads = generator_threads(generator);
    bandwidth->bytes = (int64_t)traffic->array_bytes * (traffic->read_arrays + traffic->write_arrays);
    bandwidth->method = traffic_describe(&fastest);
    bandwidth->bytes_per_s = throughput.bytes_per_s;
    bandwidth->bytes_per_cycle = throughput.bytes_per_cycle;
    return bandwidth;
}

static bool check_kernels(const MemPlan *plan, GError **error) {
    MemPlan huge = *plan;
    huge.pages = MAX(plan->pages, PAGES_HUGE);
    const Load load = kernel_load(plan);
    return check_load(&huge, &load, load_bytes(&huge, &load, plan->cpus), plan->node, error);
}

/* Non-temporal stores would measure DRAM whatever the size, so they are tried only where the caches overflow. */
static bool run_kernels(const MemPlan *plan, MemoryTest *test, GError **error) {
    const Load load = kernel_load(plan);
    LoadSetup setup = setup_for(plan, &load);
    setup.pages = MAX(plan->pages, PAGES_HUGE);
    const Freedom freedom = {.stores = load_bytes(plan, &load, plan->cpus) > plan_all_caches_bytes(plan),
                             .width = !plan->vector_bytes};
    g_autoptr(LoadGenerator) generator = start_generator(&setup, &load, test, error);
    for (int i = 0; generator && i < load.count; i++) {
        plan_report(plan, (double)i / load.count, load.mixes[i]->name);
        test_kernel(test->bandwidths, generator, load.mixes[i], &load.traffics[i], freedom, test_seconds(plan));
    }
    return generator;
}

const TestSteps kernel_test = {check_kernels, run_kernels};
