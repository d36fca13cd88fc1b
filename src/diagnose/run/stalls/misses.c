#include "diagnose/run/stalls/misses.h"

/* Cycles for each line of a steady flow. A non-temporal store does not fetch its line first. */
static double line_cycles(const Diagnosis *diagnosis, const Loop *loop, const Access *access, Level level) {
    const Costs *costs = diagnosis->costs;
    const double cycles[] = {0, thresholds.l2_line_cycles, LINE_BYTES / costs->l3_bytes_per_cycle,
                             LINE_BYTES / costs->dram_bytes_per_ns * 1e-9 * diagnosis->clock_hz};
    bool written = access->stores && isnan(access->open_lines);
    FOR_EACH (const Site, site, loop->sites) written |= leads(access, site->access) && site->access->stores;
    return cycles[level] * (written ? thresholds.write_back : 1);
}

/* The instructions of an unrolled sweep each skip the lines that the others fetch. */
static double footprint_of(const Access *access) {
    const bool dense_sweep =
        access->foreseeable > 0.5 && access->used_bytes > thresholds.sparse_bytes && access->first_touches > 0;
    return fmax(access->footprint_bytes, dense_sweep ? access->high - access->low : 0);
}

static double range_of(const Access *access) {
    return fmax(span_of(access), access->footprint_bytes);
}

/* A replay that ends early has not warmed its L1, and misses data that the program's own L1 holds. */
static bool misses_only_when_cold(const Diagnosis *diagnosis, const Loop *loop, const Access *access) {
    return access->repeats < thresholds.rare_misses && loop_total(loop, range_of) < diagnosis->geometry.l1_bytes;
}

static double all_pages_of(const Access *access) {
    return access->pages;
}

static double small_pages_of(const Access *access) {
    return access->pages * (isnan(access->huge_share) ? 1 : 1 - access->huge_share);
}

static double missing_accesses(const Loop *loop) {
    double accesses = 0;
    FOR_EACH (const Site, site, loop->sites)
        accesses += site->access && miss_rate(site->access) > thresholds.frequent_misses ? site->per_iteration : 0;
    return accesses;
}

static bool is_prefetched_by_core(const Access *access, const Misses *misses) {
    return misses->pattern == PATTERN_STREAM ||
           (misses->pattern == PATTERN_SPARSE && llabs(access->stride) <= thresholds.prefetched_stride);
}

static double fill_of(const Diagnosis *diagnosis, const Loop *loop, const Access *access, const Misses *misses,
                      Level level) {
    const double latency = latency_of(diagnosis, level), flow = line_cycles(diagnosis, loop, access, level);
    if (is_prefetched_by_core(access, misses))
        return misses->pattern == PATTERN_STREAM ? flow : thresholds.strided_fill * flow;
    if (misses->pattern == PATTERN_CROWDED) return fmax(2 * flow, latency / (diagnosis->geometry.l1_ways / 2));
    return misses->pattern == PATTERN_IRREGULAR && level == LEVEL_L2
               ? 0
               : fmax(flow, latency / diagnosis->costs->miss_buffers);
}

/* The core goes on past an independent miss until its window is full, or it meets a branch that it got wrong. */
static double hidden_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    const double flushes = (loop->model.mispredicts - loop->model.hazards) / diagnosis->costs->mispredict;
    return loop->model.hazards / fmax(loop->instructions / diagnosis->costs->window, flushes);
}

static void cost_data(const Diagnosis *diagnosis, const Loop *loop, const Access *access, Misses *misses) {
    const bool sweep = is_regular(access);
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
        const double latency = is_prefetched_by_core(access, misses) ? 0 : latency_of(diagnosis, level);
        const double wait = access->chained * latency +
                            (1 - access->chained) * fmax(latency - hidden_cycles(diagnosis, loop), 0) / misses->overlap;
        const double cycles = fmax(fill_of(diagnosis, loop, access, misses, level), wait);
        misses->wait_cycles += at_level[level] * wait;
        misses->fill_cycles += at_level[level] * (cycles - wait);
        if (at_level[level] * cycles > most) most = at_level[level] * cycles, misses->level = level;
    }
    if (misses->level == LEVEL_DRAM && access->remote_share > 0)
        misses->remote_cycles = miss_cycles(misses) * access->remote_share * (thresholds.remote_latency - 1);
}

/* A TLB entry is only as large as the smaller of the guest's page and the host's. */
static void cost_walks(const Diagnosis *diagnosis, const Loop *loop, const Access *access, Misses *misses) {
    const Costs *costs = diagnosis->costs;
    const bool host_splits = costs->huge_page_walk > 0;
    misses->pages = loop_total(loop, host_splits ? all_pages_of : small_pages_of);
    if (misses->pages <= 0 || misses->pattern == PATTERN_STREAM) return;
    const double held = thresholds.useful_tlb * diagnosis->geometry.tlb_entries;
    const double changes = access->page_changes * fmax(1 - ratio(held, misses->pages), 0);
    const double small_share = ratio(small_pages_of(access), access->pages);
    const Level level = level_holding(diagnosis, misses->pages * sizeof(uint64_t) * 2);
    const double tables = level > LEVEL_L2 ? latency_of(diagnosis, level) : 0;
    const bool add_nesting = diagnosis->in_vm && !cost_is_calibrated(costs, "page_walk");
    const double small = costs->page_walk * (add_nesting ? thresholds.nested_walk : 1) + tables;
    const double huge = host_splits ? costs->huge_page_walk + tables : 0;
    const double exposed =
        changes * (access->chained + (1 - access->chained) / fmin(misses->overlap, thresholds.page_walkers));
    misses->walks = changes * (host_splits ? 1 : small_share);
    misses->huge_saving = exposed * small_share * fmax(small - huge, 0);
    misses->walk_cycles = exposed * huge + misses->huge_saving;
    /* Only a chain feels the way to the TLB's second level. */
    const double second_level = fmax(access->chained * (access->page_changes - changes) * costs->second_tlb, 0);
    misses->walk_cycles += second_level * (host_splits ? 1 : small_share);
    misses->huge_saving += host_splits ? 0 : second_level * small_share;
    /* Thin data can be packed. Curing a stride, or a wait for each line of well-filled pages, cures the walks too. */
    const bool fills_pages = access->footprint_bytes >= thresholds.dense_lines * LINE_BYTES * access->pages;
    const bool waits_alone = is_chained(access) || misses->overlap < thresholds.page_walkers;
    if (misses->pattern == PATTERN_IRREGULAR)
        misses->tlb_cycles = !fills_pages ? misses->walk_cycles : waits_alone ? 0 : misses->huge_saving;
}

/* Where the program rewrites the data that guides it, as a compressor does its index, a replay can be led to lines that
 * it has just used. So can one that lacks the vector registers that an address comes from. The samples then know
 * better. An access that seldom runs leaves too few misses to size its data by, however far they range. */
static bool replays_were_misled(const Diagnosis *diagnosis, const Site *site) {
    const Access *access = site->access;
    const double seen_bytes = site->per_iteration > 0.5 ? access->high - access->low : access->pages * SMALL_PAGE_BYTES;
    const bool seen_far = access->first_touches > thresholds.frequent_misses &&
                          seen_bytes > thresholds.traced_reach * access->reach_bytes;
    const bool seen_cycling = access->repeats > thresholds.frequent_misses;
    return access->reach_bytes > thresholds.far_reach * diagnosis->geometry.l2_bytes &&
           (access->stride == UNKNOWN || access->guessed > 0.5) && !seen_far && !seen_cycling;
}

/* Samples cannot tell a long stride from a jump, and a compiler may keep a column's addresses in a vector. */
static bool may_follow_column(const Loop *loop, const Access *access) {
    if (!(access->guessed > 0.5)) return false;
    FOR_EACH (const Site, site, loop->sites)
        if (site->access && steps_by_rows(site->access) && miss_rate(site->access) > thresholds.frequent_misses)
            return true;
    return false;
}

static Misses misses_from_samples(const Diagnosis *diagnosis, const Site *site) {
    const Level level = level_holding(diagnosis, site->access->reach_bytes);
    const double latency = latency_of(diagnosis, level);
    return (Misses){.pattern = PATTERN_IRREGULAR,
                    .level = level,
                    .working_bytes = site->access->reach_bytes,
                    .overlap = 1,
                    .sampled_s = site->held_s * latency / (latency + thresholds.pile_up_cycles)};
}

/* Once prefetches keep the miss buffers full, the wait is for throughput. No pattern if they are seen not to. */
static Misses misses_behind_prefetch(const Diagnosis *diagnosis, const Loop *loop, const Site *site) {
    const Site *prefetch = prefetch_for(loop, site->access);
    if (!prefetch) return (Misses){0};
    const double bytes = prefetch->access->footprint_bytes;
    const Level level = level_holding(diagnosis, bytes);
    const double unhidden = prefetch->per_iteration * miss_rate(prefetch->access) * latency_of(diagnosis, level);
    const double work = thresholds.issue_error * loop->model.mispredicts;
    if (loop->fewest_cycles > work + unhidden / thresholds.prefetched_overlap) return (Misses){0};
    double users = 0;
    FOR_EACH (const Site, other, loop->sites)
        users += other->access && prefetch_for(loop, other->access) == prefetch ? other->per_iteration : 0;
    return (Misses){.pattern = PATTERN_PREFETCHED,
                    .level = level,
                    .working_bytes = bytes,
                    .overlap = diagnosis->costs->miss_buffers,
                    .fill_cycles = ratio(unhidden / diagnosis->costs->miss_buffers, users)};
}

/* A prefetcher that had the time would keep ahead of other work, and then the samples would not gather here. A replay
 * of links that the program has since changed can fall into the order in which their nodes were allocated. */
static bool samples_deny_prefetching(const Diagnosis *diagnosis, const Loop *loop, const Site *site,
                                     const Misses *misses) {
    const bool unchecked = loop->verified <= 0 && !(loop->cycles > 0);
    const bool had_time = site->per_iteration * miss_cycles(misses) < loop->model.issue && !chain_excess(loop);
    return unchecked && had_time && is_prefetched_by_core(site->access, misses) && site->held_s > loop->seconds / 2 &&
           site->access->reach_bytes > thresholds.far_reach * diagnosis->geometry.l2_bytes;
}

Misses misses_of(const Diagnosis *diagnosis, const Loop *loop, const Site *site) {
    const Access *access = site->access;
    const Costs *costs = diagnosis->costs;
    if (!access || site->operation == OP_PREFETCH || site->operation == OP_MICROCODED) return (Misses){0};
    if (access->open_lines > costs->write_buffers && access->bytes < LINE_BYTES)
        return (Misses){PATTERN_UNCOMBINED, LEVEL_DRAM, .from_dram = miss_rate(access),
                        .fill_cycles = costs->partial_write};
    const Misses prefetched = misses_behind_prefetch(diagnosis, loop, site);
    if (prefetched.pattern) return prefetched;
    if (!access->sharing && replays_were_misled(diagnosis, site))
        return may_follow_column(loop, access) ? (Misses){0} : misses_from_samples(diagnosis, site);
    if (miss_rate(access) < thresholds.rare_misses || (access->sharing && access->sharing->share > 0.5) ||
        misses_only_when_cold(diagnosis, loop, access))
        return (Misses){0};
    Misses misses = {.working_bytes = loop_total(loop, footprint_of),
                     .crowded_bytes = crowded_bytes_of(loop, access),
                     .overlap = CLAMP(access->overlap, 1, costs->miss_buffers)};
    misses.pattern = pattern_of(diagnosis, access, misses.crowded_bytes);
    cost_data(diagnosis, loop, access, &misses);
    cost_walks(diagnosis, loop, access, &misses);
    return samples_deny_prefetching(diagnosis, loop, site, &misses) ? misses_from_samples(diagnosis, site) : misses;
}

double loop_miss_cycles(const Diagnosis *diagnosis, const Loop *loop) {
    double cycles = 0;
    FOR_EACH (const Site, site, loop->sites) {
        const Misses misses = misses_of(diagnosis, loop, site);
        cycles += site->per_iteration * miss_cycles(&misses);
    }
    return cycles;
}

void demand_misses(const Diagnosis *diagnosis, LoopModel *model, const Rule *rule, Pattern pattern) {
    FOR_EACH (const Site, site, model->loop->sites) {
        const Misses misses = misses_of(diagnosis, model->loop, site);
        const double waits = misses.wait_cycles + misses.walk_cycles - misses.tlb_cycles;
        if (misses.pattern != pattern) continue;
        loop_model_add(model, (Demand){rule, site, RESOURCE_FILLS, site->per_iteration * misses.fill_cycles});
        loop_model_add(model, (Demand){rule, site, RESOURCE_WAITS, site->per_iteration * waits});
    }
}

/* Accesses to one line wait for it together, and any of them may be the one that holds up retirement. */
static double held_with_neighbours(const Loop *loop, const Site *site) {
    double seconds = site->held_s;
    FOR_EACH (const Site, other, loop->sites)
        seconds += leads(site->access, other->access) ? other->held_s * fmin(miss_rate(site->access), 1) : 0;
    return seconds;
}

double held_by_misses(const LoopModel *model, const Site *site, const Misses *misses, double cycles) {
    const Loop *loop = model->loop;
    const double scale = resource_scale(RESOURCE_WAITS, model->slowness);
    const double accesses = fmax(missing_accesses(loop), site->per_iteration);
    const double other_work = fmin(ratio(loop->model.hazards, accesses), thresholds.pile_up_cycles);
    return held_with_neighbours(loop, site) * ratio(scale * cycles, scale * miss_cycles(misses) + other_work) /
           thresholds.held_part;
}

double held_by_pattern(const Diagnosis *diagnosis, const LoopModel *model, const Site *site,
                       double expected_s G_GNUC_UNUSED) {
    const Misses misses = misses_of(diagnosis, model->loop, site);
    return held_by_misses(model, site, &misses, miss_cycles(&misses) - misses.tlb_cycles - misses.remote_cycles);
}

const Site *summed_column_of(const Diagnosis *diagnosis, const Loop *loop) {
    if (!is_real_link(main_link_of(loop))) return NULL;
    FOR_EACH (const Site, site, loop->sites)
        if (misses_of(diagnosis, loop, site).pattern == PATTERN_SPARSE && site->access->loads &&
            steps_by_rows(site->access) && site->per_iteration > 0.5)
            return site;
    return column_walk_of(diagnosis, loop);
}
