/* The parts of the survey that need threads of their own. */
#include "base/reals.h"
#include "bench/core_latency.h"
#include "bench/modes.h"
#include "bench/survey.h"
#include "bench/team.h"
#include "model/costs.h"

#define ONE_CORE "this process may use only one core"
#define CLEAR_OF_LEVEL 1.5 /* times a level's size, at which a sweep no longer finds its data there */

enum { MOST_PAIRED_CPUS = 24 };

/* How many of the threads share one instance of a level. */
static int sharers_of(const Survey *survey, const char *level, int threads) {
    const Cache *cache = machine_cache(survey->plan->run->machine, g_str_equal(level, "L1") ? "L1d" : level);
    if (!cache) return g_str_equal(level, "L1") || g_str_equal(level, "L2") ? 1 : threads;
    g_autoptr(Cpus) sharers = cpus_from_list(cache->cpus);
    const int all = cpus_count(sharers);
    cpus_keep(sharers, survey->plan->cpus);
    return CLAMP(cpus_count(sharers) ?: all, 1, threads);
}

static double share_of_level(const Survey *survey, guint index, int threads) {
    const MemoryLevel *level = survey->calibration->levels->pdata[index];
    const int64_t bytes = level->bytes != UNKNOWN ? level->bytes : (int64_t)survey->buffer->size;
    return (double)(level->advertised_bytes > 0 ? MIN(bytes, level->advertised_bytes) : bytes) /
           sharers_of(survey, level->name, threads);
}

/* For each thread: half of its share of the level, well clear of the level before. 0 where there is no such size. */
static size_t bytes_in_level(const Survey *survey, guint index, int threads) {
    const MemoryLevel *level = survey->calibration->levels->pdata[index];
    const size_t most = survey_bytes_for_each(survey, threads);
    if (g_str_equal(level->name, "DRAM")) return plan_reaches_dram(survey->plan, most, threads) ? most : 0;
    const double own = share_of_level(survey, index, threads),
                 inner = index ? share_of_level(survey, index - 1, threads) : 0;
    const double bytes = fmax(index ? fmin(own / 2, 8 * inner) : own / 2, CLEAR_OF_LEVEL * inner);
    return bytes <= 0.8 * (own + inner) && bytes >= 2 * KIB ? MIN((size_t)bytes, most) : 0;
}

static void note_inseparable(const Survey *survey, const NamedMix *kernel, const MemoryLevel *level, int threads) {
    Bandwidth *bandwidth = schema_append(survey->calibration->bandwidths, &bandwidth_schema);
    bandwidth->kernel = g_strdup(kernel->name);
    bandwidth->level = g_strdup(level->name);
    bandwidth->threads = threads;
    bandwidth->bytes_per_s = measured_missing("a thread's share of it is too small to tell from the level before");
}

static void measure_level(const Survey *survey, LoadGenerator *generator, guint index, double seconds) {
    const MemoryLevel *level = survey->calibration->levels->pdata[index];
    const size_t bytes = MIN(bytes_in_level(survey, index, generator_threads(generator)),
                             generator_buffer(generator)->size - 3 * SMALL_PAGE_BYTES);
    const Freedom freedom = {.stores = g_str_equal(level->name, "DRAM"), .width = !survey->plan->vector_bytes};
    for (const NamedMix *kernel = named_kernels; kernel < named_kernels + SURVEYED_KERNELS; kernel++) {
        const Traffic traffic = traffic_within(kernel->mix, survey->plan->vector_bytes ?: kernel_widest_bytes(), bytes);
        if (!bytes)
            note_inseparable(survey, kernel, level, generator_threads(generator));
        else
            test_kernel(survey->calibration->bandwidths, generator, kernel, &traffic, freedom,
                        seconds / SURVEYED_KERNELS)
                ->level = g_strdup(level->name);
    }
}

static void chart_bandwidth(const Survey *survey, int threads) {
    g_autofree char *title =
        g_strdup_printf(threads > 1 ? "Bandwidth of all %d threads" : "Bandwidth of %d thread", threads);
    Chart *chart =
        chart_add(survey->charts, CHART_BARS, threads > 1 ? "bandwidth_all_threads" : "bandwidth_one_thread", title);
    chart->y = axis_named("bandwidth", "GB/s", false);
    chart->method = g_strdup("The fastest form of each kernel; a store counts once. " TRIALS_METHOD);
    FOR_EACH (const MemoryLevel, level, survey->calibration->levels) texts_add(chart->labels, "%s", level->name);
    for (const NamedMix *kernel = named_kernels; kernel < named_kernels + SURVEYED_KERNELS; kernel++) {
        Series *series = chart_add_series(chart, kernel->name);
        FOR_EACH (const MemoryLevel, level, survey->calibration->levels) {
            const Bandwidth *found = calibration_bandwidth(survey->calibration, kernel->name, level->name, threads > 1);
            const Measured rate = found ? found->bytes_per_s : measured_missing(NULL);
            series_add(series, NAN, rate.value / 1e9, rate.low / 1e9, rate.high / 1e9);
        }
    }
}

static LoadGenerator *start_generator(const Survey *survey, const Cpus *cpus, Chain *chain, GError **error) {
    const MemPlan *plan = survey->plan;
    const size_t bytes = survey_bytes_for_each(survey, cpus_count(cpus));
    return generator_create(
        &(LoadSetup){cpus, bytes, plan->pages, plan->node, .chain = chain, .chasing_cpu = plan->cpu}, error);
}

static bool measure_levels(const Survey *survey, const Cpus *cpus, int turn, int turns, GError **error) {
    g_autoptr(LoadGenerator) generator = start_generator(survey, cpus, NULL, error);
    const guint count = survey->calibration->levels->len;
    for (guint i = 0; generator && i < count; i++) {
        plan_report(survey->plan, (turn + (double)i / count) / turns,
                    turn ? "bandwidth, all threads" : "bandwidth, one thread");
        measure_level(survey, generator, i, survey->seconds / turns / count);
    }
    if (generator) chart_bandwidth(survey, generator_threads(generator));
    return generator;
}

static double load_port_limit(const Survey *survey) {
    g_autoptr(Costs) costs = costs_for(survey->plan->run->machine);
    const int width = survey->plan->vector_bytes ?: kernel_widest_bytes();
    const double loads = width == 64 ? costs->loads_of_64_bytes : width == 32 ? costs->loads_of_32_bytes : NAN;
    return loads * width;
}

bool survey_bandwidth(Survey *survey, GError **error) {
    g_autoptr(Cpus) one = cpus_only(survey->plan->cpu);
    const int turns = cpus_count(survey->plan->cpus) > 1 ? 2 : 1;
    survey->calibration->load_port_bytes_per_cycle = load_port_limit(survey);
    return measure_levels(survey, one, 0, turns, error) &&
           (turns == 1 || measure_levels(survey, survey->plan->cpus, 1, turns, error));
}

static void conclude_loaded(const Survey *survey, const GPtrArray *results, int threads) {
    const MemoryResult *idle = results->pdata[0], *busy = results->pdata[results->len - 1];
    chart_loaded_latency(survey->charts, results)->conclusion = g_strdup_printf(
        "A load takes %.0f ns when memory is quiet, and %.0f ns (%.0f to %.0f) while %d other %s %.1f GB/s.",
        idle->ns.value, busy->ns.value, busy->ns.low, busy->ns.high, threads,
        threads > 1 ? "threads read" : "thread reads", busy->bytes_per_s.value / 1e9);
}

bool survey_loaded_latency(Survey *survey, GError **error) {
    static const int64_t delays[] = {20000, 5000, 2000, 1000, 500, 300, 200, 120, 80, 50, 25, 0};
    const size_t count = G_N_ELEMENTS(delays);
    g_autoptr(Cpus) core = cpus_grouped_with(survey->plan->cpu, "thread_siblings");
    cpus_add(core, survey->plan->cpu);
    g_autoptr(Cpus) others = cpus_without(survey->plan->cpus, core);
    if (cpus_is_empty(others))
        texts_add(survey->plan->run->warnings, "Latency under load needs two cores, and " ONE_CORE ".");
    if (cpus_is_empty(others) || !survey->reaches_dram) return true;
    Chain chain = survey_chain(survey);
    g_autoptr(LoadGenerator) generator = start_generator(survey, others, &chain, error);
    if (!generator) return false;
    Traffic traffic = traffic_within(named_kernels[0].mix, kernel_widest_bytes(), generator_buffer(generator)->size);
    traffic = generator_tune(generator, &traffic, (Freedom){0}, survey->seconds / count);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(memory_result_schema.destroy);
    for (size_t i = 0; i < count; i++) {
        plan_report(survey->plan, (double)i / count, "latency under load");
        traffic.delay = delays[i];
        const Throughput throughput = generator_measure(generator, &traffic, AS_MEMORY_SEES, survey->seconds / count);
        MemoryResult *result = schema_append(results, &memory_result_schema);
        result->ns = throughput.ns;
        result->bytes_per_s = throughput.bytes_per_s;
    }
    conclude_loaded(survey, results, generator_threads(generator));
    return true;
}

/* One of each core. Of a large machine's, neighbouring pairs spread evenly over it, which show both near and far. */
static Cpus *cpus_to_pair(const Cpus *cpus) {
    Cpus *firsts = team_one_per_core(cpus);
    const int count = cpus_count(firsts), step = (2 * count + MOST_PAIRED_CPUS - 1) / MOST_PAIRED_CPUS;
    int index = 0;
    for (EACH_CPU(cpu, firsts))
        if (index++ % step >= 2) cpus_remove(firsts, cpu);
    return firsts;
}

static Chart *start_transfer_chart(const Survey *survey, const Cpus *cpus) {
    Chart *chart =
        chart_add(survey->charts, CHART_HEAT, "core_to_core", "Reading a line that another core has written");
    chart->x = axis_named("reader", NULL, false);
    chart->y = axis_named("latency", "ns", false);
    chart->method =
        g_strdup("The row's CPU writes 1,024 lines, and the column's follows a chain through them. " TRIALS_METHOD);
    for (EACH_CPU(cpu, cpus)) texts_add(chart->labels, "%d", cpu);
    return chart;
}

bool survey_transfers(Survey *survey, GError **error) {
    g_autoptr(Cpus) cpus = cpus_to_pair(survey->plan->cpus);
    const int count = cpus_count(cpus), pairs = count * (count - 1);
    if (count < 2) {
        survey->calibration->transfer_ns = measured_missing("it needs two cores, and " ONE_CORE);
        return true;
    }
    g_autoptr(Buffer) buffer = buffer_create(HANDOVER_BYTES, PAGES_HUGE, survey->plan->node, error);
    if (!buffer) return false;
    Chart *chart = start_transfer_chart(survey, cpus);
    g_autoptr(GArray) medians = reals_create();
    double low = INFINITY, high = 0, best = INFINITY;
    for (EACH_CPU(writer, cpus)) {
        plan_report(survey->plan, (double)medians->len / count / count, "core to core");
        Series *series = chart_add_series(chart, chart->labels->pdata[chart->series->len]);
        for (EACH_CPU(reader, cpus)) {
            Measured ns = measured_missing(NULL);
            const CoreLatency handover = {writer, reader, .seconds = survey->seconds / pairs, .lines = INFINITY};
            if (reader != writer && !core_latency_time(&handover, buffer, &ns, error)) return false;
            series_add(series, NAN, ns.value, ns.low, ns.high);
            reals_add(medians, ns.value);
            low = fmin(low, ns.low), high = fmax(high, ns.high), best = fmin(best, ns.best);
        }
    }
    survey->calibration->transfer_ns = (Measured){reals_quantile(medians, 0.5), low, high, best, SOURCE_COUNTED};
    return true;
}
