#include "diagnose/run/misses.h"

#define RARE_MISSES 0.002 /* of an instruction's executions */
#define OFTEN_MISSES 0.3
#define PREFETCHED_STRIDE 256 /* beyond this the prefetchers lose the race, or the page */
#define SPARSE_BYTES 28.0     /* of a line: under half */
#define CROWDING 3.0          /* chance alone does not make some sets three times as busy as the rest */
#define FEW_SETS 8.0          /* with this much crowding the ways of those sets limit the misses in flight */
#define PILE_UP_CYCLES 6.0    /* of other work, whose samples can gather behind a load that is not waiting */
#define PAGE_WALKERS 6.0
#define DENSE_LINES 3.0   /* in use on each page */
#define NESTED_WALK 1.8   /* in a VM the host's tables are walked too, mostly from its walk caches */
#define REMOTE_FACTOR 1.7 /* the latency of another node's memory, against that of one's own */

const char *const level_names[] = {"L1", "L2", "L3", "DRAM"};

/* A VM shares its last level with other guests. */
static double capacity_of(const Diagnosis *diagnosis, Level level) {
    const Geometry *geometry = &diagnosis->geometry;
    const double capacities[] = {geometry->l1_bytes, geometry->l2_bytes,
                                 fmax(geometry->l3_bytes * (diagnosis->in_vm ? 0.5 : 0.9), geometry->l2_bytes),
                                 INFINITY};
    return capacities[level];
}

static Level level_holding(const Diagnosis *diagnosis, double bytes) {
    Level level = LEVEL_L1;
    while (bytes > capacity_of(diagnosis, level)) level++;
    return level;
}

static double latency_of(const Diagnosis *diagnosis, Level level) {
    const Costs *costs = diagnosis->costs;
    const double latencies[] = {costs->load, costs->l2, costs->l3, costs->dram_ns * 1e-9 * diagnosis->clock_hz};
    return latencies[level] - costs->load;
}

/* Cycles for each line of a steady flow. A line that is stored to must also go back. */
static double line_cycles(const Diagnosis *diagnosis, Level level, const Access *access) {
    const Costs *costs = diagnosis->costs;
    const double cycles[] = {0, 2, LINE_BYTES / costs->l3_bytes_per_cycle,
                             LINE_BYTES / costs->dram_bytes_per_ns * 1e-9 * diagnosis->clock_hz};
    return cycles[level] * (access->stores ? 1.5 : 1);
}

static double miss_rate(const Access *access) {
    return access->first_touches + access->repeats;
}

/* Instructions that go over the same data count once; the largest of them stands for all. */
static double loop_total(const Loop *loop, double (*size)(const Access *)) {
    double total = 0;
    FOR_EACH (const Site, site, loop->sites) {
        const Access *own = site->access;
        bool counts = own && miss_rate(own) >= RARE_MISSES;
        FOR_EACH (const Site, other, loop->sites) {
            const Access *rival = other->access;
            if (counts && rival && rival->low <= own->high && own->low <= rival->high &&
                miss_rate(rival) >= RARE_MISSES &&
                (size(rival) > size(own) || (size(rival) == size(own) && other_index < site_index)))
                counts = false;
        }
        total += counts ? size(own) : 0;
    }
    return total;
}

/* The instructions of an unrolled sweep each skip the lines that the others fetch. */
static double footprint_of(const Access *access) {
    const bool dense_sweep =
        access->foreseeable > 0.5 && access->used_bytes > SPARSE_BYTES && access->first_touches > 0;
    return fmax(access->footprint_bytes, dense_sweep ? access->high - access->low : 0);
}

static double small_pages_of(const Access *access) {
    return access->pages * (isnan(access->huge_share) ? 1 : 1 - access->huge_share);
}

static double missing_accesses(const Loop *loop) {
    double accesses = 0;
    FOR_EACH (const Site, site, loop->sites)
        accesses += site->access && miss_rate(site->access) > OFTEN_MISSES ? site->per_iteration : 0;
    return accesses;
}

/* Random accesses hit a level in proportion to how much of the data it holds; a sweep evicts what it will need next. */
static void spread_over_levels(const Diagnosis *diagnosis, double bytes, bool sweep, double misses, double at_level[]) {
    double held = 0;
    for (Level level = LEVEL_L2; level <= LEVEL_DRAM; level++) {
        const double part = fmin(capacity_of(diagnosis, level) / fmax(bytes, 1), 1);
        const double holds = sweep && part < 1 ? 0 : part;
        at_level[level] += misses * (holds - held);
        held = holds;
    }
}

/* A stride with factors of two keeps to a few sets, even where no replay was long enough to see a line again. */
static double crowded_bytes_of(const Access *access) {
    if (access->repeats >= access->first_touches) return access->crowded_bytes;
    const int64_t spacing = access->stride == UNKNOWN ? 0 : access->stride & -access->stride;
    return access->footprint_bytes * CLAMP(spacing, LINE_BYTES, SMALL_PAGE_BYTES) / LINE_BYTES;
}

static Pattern pattern_of(const Diagnosis *diagnosis, const Access *access, double crowded_bytes) {
    const double plain_bytes = access->repeats >= access->first_touches ? access->reuse_bytes : access->footprint_bytes;
    const Level plain = level_holding(diagnosis, plain_bytes);
    if (crowded_bytes >= CROWDING * plain_bytes && level_holding(diagnosis, crowded_bytes) > plain)
        return PATTERN_CROWDED;
    if (crowded_bytes >= FEW_SETS * plain_bytes && plain == LEVEL_L2 && access->repeats > OFTEN_MISSES)
        return PATTERN_CROWDED;
    if (access->foreseeable <= 0.5) return PATTERN_IRREGULAR;
    return access->used_bytes <= SPARSE_BYTES ? PATTERN_SPARSE : PATTERN_STREAM;
}

static double cycles_for_a_miss(const Diagnosis *diagnosis, const Access *access, const Misses *misses, Level level) {
    const double latency = latency_of(diagnosis, level), flow = line_cycles(diagnosis, level, access);
    switch (misses->pattern) {
    case PATTERN_STREAM: return flow;
    case PATTERN_SPARSE:
        return llabs(access->stride) <= PREFETCHED_STRIDE ? 1.5 * flow : fmax(flow, latency / misses->overlap);
    case PATTERN_CROWDED: return fmax(2 * flow, latency / fmin(misses->overlap, diagnosis->geometry.l1_ways / 2));
    default: /* the window hides L2 from all but a chain */
        return latency * access->chained +
               (level > LEVEL_L2) * (1 - access->chained) * fmax(flow, latency / misses->overlap);
    }
}

static void cost_data(const Diagnosis *diagnosis, const Access *access, Misses *misses) {
    const bool sweep = access->foreseeable > 0.5;
    double at_level[LEVEL_DRAM + 1] = {0}, most = -1;
    if (misses->pattern == PATTERN_CROWDED) {
        spread_over_levels(diagnosis, misses->crowded_bytes, true, miss_rate(access), at_level);
    } else {
        spread_over_levels(diagnosis, misses->working_bytes, sweep, access->first_touches * access->rare_share,
                           at_level);
        spread_over_levels(diagnosis, access->common_bytes, sweep, access->first_touches * (1 - access->rare_share),
                           at_level);
        spread_over_levels(diagnosis, access->reuse_bytes, true, access->repeats, at_level);
    }
    misses->from_dram = at_level[LEVEL_DRAM];
    for (Level level = LEVEL_L2; level <= LEVEL_DRAM; level++) {
        const double cycles = at_level[level] * cycles_for_a_miss(diagnosis, access, misses, level);
        misses->cycles += cycles;
        if (cycles > most) most = cycles, misses->level = level;
    }
}

static void cost_walks(const Diagnosis *diagnosis, const Loop *loop, const Access *access, Misses *misses) {
    misses->pages = loop_total(loop, small_pages_of);
    const double small_share = ratio(small_pages_of(access), access->pages);
    misses->walks =
        access->page_changes * small_share * fmax(1 - ratio(diagnosis->geometry.tlb_entries, misses->pages), 0);
    if (misses->pages <= 0 || misses->pattern == PATTERN_STREAM) misses->walks = 0;
    const Level tables = level_holding(diagnosis, misses->pages * sizeof(uint64_t) * 2);
    const bool add_nesting = diagnosis->in_vm && !cost_is_calibrated(diagnosis->costs, "page_walk");
    const double walk = diagnosis->costs->page_walk * (add_nesting ? NESTED_WALK : 1) +
                        (tables > LEVEL_L2) * latency_of(diagnosis, tables);
    misses->walk_cycles =
        misses->walks * walk * (access->chained + (1 - access->chained) / fmin(misses->overlap, PAGE_WALKERS));
    /* Curing a stride, or a wait for each line of well-filled pages, cures the walks too, so they never outweigh that.
     * Nor do they in a VM, where huge pages help only if the host uses them too. */
    const bool fills_pages = access->footprint_bytes >= DENSE_LINES * LINE_BYTES * access->pages;
    const bool waits_alone = access->chained > 0.5 || misses->overlap < PAGE_WALKERS;
    if (misses->pattern != PATTERN_IRREGULAR || (fills_pages && (waits_alone || diagnosis->in_vm)))
        misses->walk_cycles = fmin(misses->walk_cycles, misses->cycles / 2);
}

static void weigh_samples(const Loop *loop, const Site *site, Misses *misses) {
    const Access *access = site->access;
    const double remote = misses->level == LEVEL_DRAM && access->remote_share > 0 ? access->remote_share : 0;
    const double remote_cycles = misses->cycles * remote * (REMOTE_FACTOR - 1);
    const double cycles = misses->cycles + misses->walk_cycles + remote_cycles;
    const double accesses = fmax(missing_accesses(loop), site->per_iteration);
    const double other_work = fmin(ratio(loop->model.hazards, accesses), PILE_UP_CYCLES);
    /* What is not in a chain runs beside the other work, and shows only as far as it is the longer. */
    const double expected = cycles * (access->chained + (1 - access->chained) * ratio(cycles, cycles + other_work));
    const double stall = fmax(
        expected,
        loop->fewest_cycles > 0 ? fmin((loop->fewest_cycles - loop->model.mispredicts) / accesses, 3 * expected) : 0);
    const double each_s = site->held_s * ratio(stall, stall + other_work) * ratio(1, cycles);
    misses->seconds = each_s * misses->cycles;
    misses->walk_s = each_s * misses->walk_cycles;
    misses->remote_s = each_s * remote_cycles;
}

/* Where the program rewrites the data that guides it, as a compressor does its index, a replay can be led to lines that
 * it has just used. The samples then know better. */
static bool replays_were_misled(const Diagnosis *diagnosis, const Access *access) {
    const bool seen_far =
        access->first_touches > OFTEN_MISSES && access->pages * SMALL_PAGE_BYTES > access->reach_bytes / 8;
    const bool seen_cycling = access->repeats > OFTEN_MISSES;
    return access->reach_bytes > 4 * diagnosis->geometry.l2_bytes && access->stride == UNKNOWN && !seen_far &&
           !seen_cycling;
}

static Misses misses_from_samples(const Diagnosis *diagnosis, const Site *site) {
    const Level level = level_holding(diagnosis, site->access->reach_bytes);
    const double latency = latency_of(diagnosis, level);
    return (Misses){.pattern = PATTERN_IRREGULAR,
                    .level = level,
                    .from_samples = true,
                    .working_bytes = site->access->reach_bytes,
                    .overlap = 1,
                    .cycles = latency,
                    .seconds = site->held_s * latency / (latency + PILE_UP_CYCLES)};
}

const Site *prefetch_for(const Loop *loop, const Access *access) {
    FOR_EACH (const Site, site, loop->sites) {
        const Access *ahead = site->operation == OP_PREFETCH ? site->access : NULL;
        if (ahead && miss_rate(ahead) > OFTEN_MISSES && miss_rate(access) < OFTEN_MISSES && ahead->foreseeable < 0.5 &&
            ahead->low <= access->high && access->low <= ahead->high)
            return site;
    }
    return NULL;
}

/* Once prefetches keep the miss buffers full, the wait is for throughput. No pattern if they do not. */
static Misses misses_behind_prefetch(const Diagnosis *diagnosis, const Loop *loop, const Site *site) {
    const Site *prefetch = prefetch_for(loop, site->access);
    if (!prefetch) return (Misses){0};
    const double bytes = prefetch->access->footprint_bytes;
    const Level level = level_holding(diagnosis, bytes);
    const double lines = prefetch->per_iteration * miss_rate(prefetch->access);
    const double least =
        loop->model.mispredicts + lines * latency_of(diagnosis, level) / diagnosis->costs->miss_buffers;
    if (!(loop->fewest_cycles < SATURATED * least)) return (Misses){0};
    return (Misses){.pattern = PATTERN_PREFETCHED,
                    .level = level,
                    .working_bytes = bytes,
                    .overlap = diagnosis->costs->miss_buffers,
                    .seconds = site->held_s * fmax(1 - loop->model.mispredicts / loop->fewest_cycles, 0)};
}

Misses misses_of(const Diagnosis *diagnosis, const Loop *loop, const Site *site) {
    const Access *access = site->access;
    if (!access || site->operation == OP_PREFETCH || site->operation == OP_MICROCODED) return (Misses){0};
    const Misses prefetched = misses_behind_prefetch(diagnosis, loop, site);
    if (prefetched.pattern) return prefetched;
    if (!access->sharing && replays_were_misled(diagnosis, access)) return misses_from_samples(diagnosis, site);
    if (miss_rate(access) < RARE_MISSES || (access->sharing && access->sharing->share > 0.5)) return (Misses){0};
    Misses misses = {.working_bytes = loop_total(loop, footprint_of),
                     .crowded_bytes = crowded_bytes_of(access),
                     .overlap = CLAMP(access->overlap, 1, diagnosis->costs->miss_buffers)};
    misses.pattern = pattern_of(diagnosis, access, misses.crowded_bytes);
    cost_data(diagnosis, access, &misses);
    cost_walks(diagnosis, loop, access, &misses);
    weigh_samples(loop, site, &misses);
    return misses;
}

double loop_miss_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    double cycles = 0;
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        cycles += site->per_iteration * (misses.cycles + misses.walk_cycles);
    }
    return cycles;
}

double loop_miss_seconds(const Diagnosis *diagnosis, const Loop *loop) {
    double seconds = 0;
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        seconds += misses.seconds + misses.walk_s + misses.remote_s;
    }
    return seconds;
}

void claim_pattern(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, Pattern pattern) {
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        if (misses.pattern == pattern) attribute_site(diagnosis, rule, loop, site, misses.seconds, CONFIDENCE_LIKELY);
    }
}

const Site *column_walk_of(const Diagnosis *diagnosis, const Loop *loop) {
    FOR_EACH (const Site, site, loop->sites) {
        const Access *access = site->access;
        if (access && access->loads && site->per_iteration > 0.5 && access->stride != UNKNOWN &&
            llabs(access->stride) >= LINE_BYTES && miss_rate(access) < OFTEN_MISSES &&
            access->used_bytes > 2 * access->bytes && access->high - access->low > diagnosis->geometry.l1_bytes)
            return site;
    }
    return NULL;
}

void cite_calibrated_latency(const Diagnosis *diagnosis, Level level, Finding *finding) {
    static const char *const costs[] = {"load", "l2", "l3", "dram_ns"};
    const double cycles = latency_of(diagnosis, level) + diagnosis->costs->load;
    if (cost_is_calibrated(diagnosis->costs, costs[level]))
        texts_add(finding->evidence, "A load from %s takes %s here, or %.0f cycles, as `cpuwhy mem` measured.",
                  level_names[level], format_seconds(cycles / diagnosis->clock_hz).text, cycles);
}

char *data_phrase(const Access *access) {
    return access->data ? g_strdup_printf(" in %s", access->data) : g_strdup("");
}

const char *access_noun(const Access *access) {
    return !access->stores ? "loads" : access->loads ? "updates" : "stores";
}
