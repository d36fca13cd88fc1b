/* Prefetchers hide a stream's latency, so it stalls a loop only when lines come more slowly than the loop could use
 * them. */
#include "diagnose/run/stalls/misses.h"

extern const Rule memory_bandwidth_rule;

typedef struct {
    double bytes; /* in an iteration */
    const Site *main;
    Misses misses;
} Streams;

static Streams streams_of(const Diagnosis *diagnosis, const Loop *loop) {
    Streams streams = {0};
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        if (misses.pattern != PATTERN_STREAM || misses.level < LEVEL_L3) continue;
        streams.bytes += site->per_iteration * miss_rate(site->access) * LINE_BYTES;
        if (!streams.main || site->held_s > streams.main->held_s) streams.main = site, streams.misses = misses;
    }
    return streams;
}

static bool sweeps_in_bulk(const Diagnosis *diagnosis, const Loop *loop) {
    return loop->bulk_bytes > diagnosis->geometry.l3_bytes && loop->bulk_s > loop->seconds / 2;
}

static void attribute_loop(Diagnosis *diagnosis, const Loop *loop) {
    if (sweeps_in_bulk(diagnosis, loop))
        attribute_site(diagnosis, &memory_bandwidth_rule, loop, NULL, loop->bulk_s * thresholds.bulk_stall,
                       CONFIDENCE_LIKELY);
}

/* Streams hold up whichever instruction finds the queues full, so all are put down to the one with most samples. No
 * tiling helps a stream from L2. */
static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    const Loop *loop = model->loop;
    const Site *main = streams_of(diagnosis, loop).main;
    demand_misses(diagnosis, model, &memory_bandwidth_rule, PATTERN_PREFETCHED);
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        if (misses.pattern == PATTERN_STREAM)
            loop_model_add(model, (Demand){misses.level > LEVEL_L2 ? &memory_bandwidth_rule : NULL, main,
                                           RESOURCE_FILLS, site->per_iteration * misses.fill_cycles});
    }
}

/* In GB/s. */
static double rate_of_core(const Diagnosis *diagnosis, Level level) {
    const Costs *costs = diagnosis->costs;
    return level == LEVEL_L3 ? costs->l3_bytes_per_cycle * diagnosis->clock_hz / 1e9 : costs->dram_bytes_per_ns;
}

/* The loop's own rate may be NAN. */
static void describe_rate(const Diagnosis *diagnosis, Level level, double rate, Finding *finding) {
    const bool measured =
        cost_is_calibrated(diagnosis->costs, level == LEVEL_L3 ? "l3_bytes_per_cycle" : "dram_bytes_per_ns");
    if (isfinite(rate)) texts_add(finding->evidence, "A thread moves %.1f GB/s.", rate);
    if (isfinite(rate) || measured)
        texts_add(finding->evidence, "One core reads about %.0f GB/s from %s, %s.", rate_of_core(diagnosis, level),
                  level_names[level], measured ? "as measured on this machine" : "going by others of its kind");
}

static void describe_streams(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const Streams streams = streams_of(diagnosis, loop);
    g_autofree char *data = data_phrase(largest->site->access);
    texts_add(finding->evidence, "It streams through %s%s from %s, with work for only %s cycles on each 64-byte line.",
              format_bytes(fmax(streams.misses.working_bytes, largest->site->access->reuse_bytes)).text, data,
              level_names[streams.misses.level],
              format_rounded(loop->model.mispredicts * ratio(LINE_BYTES, streams.bytes)).text);
    describe_rate(diagnosis, streams.misses.level, streams.bytes / loop->cycles * diagnosis->clock_hz / 1e9, finding);
}

static void explain_prefetched(const Attribution *largest, const Misses *misses, Finding *finding) {
    texts_add(finding->evidence,
              "It prefetches scattered lines of %s from %s, and they come about as fast as one core can fetch them.",
              format_bytes(misses->working_bytes).text, level_names[misses->level]);
    describe_pace(largest->loop, finding);
    advise(finding, "fetch fewer lines: sort or partition the accesses by address, or shrink the data.");
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Misses misses = largest->site ? misses_of(diagnosis, largest->loop, largest->site) : (Misses){0};
    if (misses.pattern == PATTERN_PREFETCHED) {
        explain_prefetched(largest, &misses, finding);
        return;
    }
    if (largest->site)
        describe_streams(diagnosis, largest, finding);
    else
        texts_add(finding->evidence, "It fills or copies %s at a stretch, and the caches hold %s.",
                  format_bytes(largest->loop->bulk_bytes).text, format_bytes(diagnosis->geometry.l3_bytes).text);
    if (!largest->site) describe_rate(diagnosis, LEVEL_DRAM, NAN, finding);
    advise(finding, "move fewer bytes: merge the passes, work in tiles of under %s, or use narrower types.",
           format_bytes(diagnosis->geometry.l2_bytes / 2).text);
}

const Rule memory_bandwidth_rule = {
    .cause = "memory-bandwidth", .attribute_loop = attribute_loop, .demand = demand, .explain = explain};
