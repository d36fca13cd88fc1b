/* The parts of the survey in which one thread follows chains. Each goes over its cases several times, so that a
 * neighbour's burst of work spoils some trials of every case, and not all the trials of some. */
#include "base/units.h"
#include "bench/levels.h"
#include "bench/survey.h"
#include "linux/clock.h"
#include "model/costs.h"

#include <unistd.h>

enum { MOST_CASES = 128, ROUNDS = 4 };

typedef struct {
    int count;
    int64_t values[MOST_CASES];
    Trials *trials[MOST_CASES];
} Cases;

static void cases_add(Cases *cases, int64_t value) {
    cases->values[cases->count] = value;
    cases->trials[cases->count++] = trials_create();
}

static void cases_deinit(Cases *cases) {
    for (int i = 0; i < cases->count; i++) trials_destroy(cases->trials[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cases, cases_deinit)

static Series *add_series(Chart *chart, const char *name, const Cases *cases) {
    Series *series = chart_add_series(chart, name);
    for (int i = 0; i < cases->count; i++) {
        const Spread ns = trials_timing(cases->trials[i]).ns;
        series_add(series, cases->values[i], ns.median, ns.low, ns.high);
    }
    return series;
}

/* Four sizes to a doubling where a cache may end, which meets 48 KiB and 1.25 MiB; fewer where building takes long. */
static void choose_sizes(Cases *sizes, const Survey *survey) {
    const int64_t largest = survey->buffer->size;
    for (int64_t bytes = 4 * KIB; bytes < largest && sizes->count + 1 < MOST_CASES;) {
        cases_add(sizes, bytes);
        const int64_t octave = INT64_C(1) << (g_bit_storage(bytes) - 1);
        const bool past_caches = bytes >= 2 * plan_last_cache_bytes(survey->plan) && bytes == octave;
        bytes += past_caches ? octave : bytes >= 32 * MIB ? octave / 2 : octave / 4;
    }
    cases_add(sizes, largest);
}

static void chart_curve(const Survey *survey, const Cases *sizes) {
    Chart *chart =
        chart_add(survey->charts, CHART_LINES, "latency_by_size", "Latency of a load, by the size of the data");
    chart->x = axis_named("size", "bytes", true);
    chart->y = axis_named("latency", "ns", true);
    chart->method = g_strdup("A chain of dependent loads in random order. " TRIALS_METHOD);
    chart->conclusion = levels_discrepancies(survey->calibration->levels, survey->plan->run->machine);
    add_series(chart, "latency", sizes);
    FOR_EACH (const MemoryLevel, level, survey->calibration->levels) {
        if (level->bytes == UNKNOWN) continue;
        Landmark *landmark = schema_append(chart->landmarks, &landmark_schema);
        *landmark = (Landmark){g_strdup(level->name), level->bytes};
    }
}

bool survey_latency(Survey *survey, GError **error G_GNUC_UNUSED) {
    g_auto(Cases) sizes = {0};
    choose_sizes(&sizes, survey);
    const double start_s = now_s(), slice_s = survey->seconds / ROUNDS / sizes.count;
    double round_s = 0;
    while (round_s == 0 || now_s() + round_s / 2 < start_s + survey->seconds) {
        const double began_s = now_s();
        for (int i = 0; i < sizes.count; i++) {
            plan_report(survey->plan, (now_s() - start_s) / survey->seconds, "latency by size");
            Chain chain = chain_build(survey->buffer->bytes, (ChainShape){sizes.values[i], LINE_BYTES, DEFAULT_WINDOW});
            chain_warm(&chain, 2 * slice_s);
            chain_time(&chain, sizes.trials[i], slice_s / 4, INFINITY);
        }
        round_s = now_s() - began_s;
    }
    CurvePoint points[MOST_CASES];
    for (int i = 0; i < sizes.count; i++) points[i] = (CurvePoint){sizes.values[i], trials_timing(sizes.trials[i])};
    levels_find(points, sizes.count, survey->reaches_dram, survey->plan->run->machine, survey->calibration->levels);
    chart_curve(survey, &sizes);
    return true;
}

typedef struct {
    Chain chain;
    int cursors;
} Chases;

static double follow_several(void *context) {
    Chases *chases = context;
    return chain_follow_several(&chases->chain, chases->cursors, 2000.0 * MIN(chases->cursors, 16));
}

/* By Little's law: a miss's latency, over the time between misses when as many as possible are under way. */
static Measured parallelism_of(const Cases *counts) {
    const double alone = trials_timing(counts->trials[0]).ns.median;
    Spread least = trials_timing(counts->trials[0]).ns;
    for (int i = 1; i < counts->count; i++) {
        const Spread ns = trials_timing(counts->trials[i]).ns;
        if (ns.median < least.median) least = ns;
    }
    return (Measured){alone / least.median, alone / least.high, alone / least.low, alone / least.least,
                      SOURCE_ESTIMATED};
}

bool survey_parallelism(Survey *survey, GError **error G_GNUC_UNUSED) {
    static const int cursors[] = {1, 2, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 56};
    if (!survey->reaches_dram) {
        survey->calibration->parallelism = measured_missing("DRAM was not reached");
        return true;
    }
    g_auto(Cases) counts = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cursors); i++) cases_add(&counts, cursors[i]);
    plan_report(survey->plan, 0, "misses in flight");
    Chases chases = {survey_chain(survey)};
    const double end_s = now_s() + survey->seconds;
    for (int round = 0; round < FEWEST_TRIALS || now_s() < end_s; round++)
        for (int i = 0; i < counts.count; i++) {
            chases.cursors = cursors[i];
            trials_take(counts.trials[i], follow_several, &chases);
        }
    survey->calibration->parallelism = parallelism_of(&counts);
    Chart *chart =
        chart_add(survey->charts, CHART_LINES, "parallelism", "Time for a load from DRAM, by chains in flight");
    chart->x = axis_named("chains", NULL, false);
    chart->y = axis_named("time", "ns", true);
    chart->method = g_strdup("One thread follows several independent chains. " TRIALS_METHOD);
    add_series(chart, "time for each load", &counts);
    return true;
}

static Measured less(Measured cost, double base) {
    return (Measured){fmax(cost.value - base, 0), fmax(cost.low - base, 0), fmax(cost.high - base, 0),
                      fmax(cost.best - base, 0), cost.source};
}

static void time_ring(char *memory, int64_t links, size_t stride, Trials *trials, double seconds) {
    Chain chain = chain_build(memory, (ChainShape){links * stride, stride, SIZE_MAX});
    chain_warm(&chain, seconds);
    chain_time(&chain, trials, seconds / 2, INFINITY);
}

static double extra_ns(const Cases *spread, const Cases *packed, int index) {
    return trials_timing(spread->trials[index]).ns.median - trials_timing(packed->trials[index]).ns.median;
}

/* Both of the largest cases overflow the TLB. Where the larger costs far more, its page tables have left the caches
 * too. */
static void conclude_tlb(const Survey *survey, const Cases *spread, const Cases *packed) {
    const int last = spread->count - 1;
    const double smaller = extra_ns(spread, packed, last - 1), larger = extra_ns(spread, packed, last);
    const int chosen =
        larger > 2 * smaller && smaller > trials_timing(packed->trials[last]).ns.median ? last - 1 : last;
    const Timing far = trials_timing(spread->trials[chosen]), near = trials_timing(packed->trials[chosen]);
    survey->calibration->tlb_miss_ns = less(measured_cost(far.ns, SOURCE_COUNTED), near.ns.median);
    survey->calibration->tlb_miss_cycles = less(timing_cycles(&far), near.cycles.median);
    Chart *chart = chart_add(survey->charts, CHART_LINES, "tlb", "Latency of a load, by the pages that the data is on");
    chart->x = axis_named("lines", NULL, true);
    chart->y = axis_named("latency", "ns", false);
    chart->method = g_strdup("A chain through so many lines, in random order. " TRIALS_METHOD);
    add_series(chart, "each on a small page of its own", spread);
    add_series(chart, "packed together", packed);
}

/* The same number of lines, spread over pages and packed, meet the same caches: the rest is the TLB's doing. */
bool survey_tlb(Survey *survey, GError **error G_GNUC_UNUSED) {
    const size_t stride = getpagesize() + LINE_BYTES;
    const double enough = 4 * fmax(geometry_of(survey->plan->run->machine).tlb_entries, USUAL_TLB_ENTRIES);
    g_auto(Cases) spread = {0}, packed = {0};
    int64_t pages = 8;
    while (pages < enough) cases_add(&spread, pages *= 2), cases_add(&packed, pages);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Buffer) small = buffer_create(pages * stride, PAGES_SMALL, survey->plan->node, &refusal);
    if (!small || survey->buffer->size < (size_t)pages * LINE_BYTES) {
        const char *reason = refusal ? refusal->message : "the buffer is too small";
        survey->calibration->tlb_miss_ns = measured_missing(reason);
        survey->calibration->tlb_miss_cycles = measured_missing(reason);
        return true;
    }
    const double slice_s = survey->seconds / ROUNDS / spread.count;
    for (int step = 0; step < ROUNDS * spread.count; step++) {
        const int i = step % spread.count;
        plan_report(survey->plan, (double)step / ROUNDS / spread.count, "TLB misses");
        time_ring(small->bytes, spread.values[i], stride, spread.trials[i], slice_s);
        time_ring(survey->buffer->bytes, packed.values[i], LINE_BYTES, packed.trials[i], slice_s);
    }
    conclude_tlb(survey, &spread, &packed);
    return true;
}
