/* Loads that no prefetcher can foresee wait for a far level of the cache, or for DRAM. */
#include "diagnose/run/stalls/misses.h"

extern const Rule memory_latency_rule;

#define NEARLY_ALL 0.8

static void attribute_loop(Diagnosis *diagnosis, const Loop *loop) {
    double held_s = 0;
    FOR_EACH (const Site, site, loop->sites) held_s += misses_of(diagnosis, loop, site).sampled_s;
    const double part = fmin(ratio(stalled_seconds(loop), held_s), 1);
    FOR_EACH (const Site, site, loop->sites)
        attribute_site(diagnosis, &memory_latency_rule, loop, site, part * misses_of(diagnosis, loop, site).sampled_s,
                       CONFIDENCE_LIKELY);
}

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_misses(diagnosis, model, &memory_latency_rule, PATTERN_IRREGULAR);
}

/* The window may have room for many misses that the core's queues do not: the measured pace says which. */
static bool overlaps_fully(const Diagnosis *diagnosis, const Loop *loop, const Misses *misses) {
    return misses->overlap >= diagnosis->costs->miss_buffers &&
           loop->fewest_cycles < thresholds.saturated * loop->with_misses;
}

/* As in a binary search: the loop reads no list of what is to come, and soon ends. Its addresses need no load, only
 * the outcome of a branch on the one before. */
static bool is_led_by_branch(const Loop *loop) {
    if (!(loop->trips < thresholds.search_steps) || loop->sequential > 0.5) return false;
    FOR_EACH (const Site, site, loop->sites)
        if (site->branch && site->per_iteration * site->branch->mispredicted > thresholds.unknown_rate) return true;
    return false;
}

static const char *describe_overlap(const Diagnosis *diagnosis, const Attribution *largest, const Misses *misses) {
    const Access *access = largest->site->access;
    if (access->chained > NEARLY_ALL) return "Each address comes from the miss before, so they cannot overlap.";
    if (is_chained(access)) return "Many addresses come from the miss before, and those cannot overlap.";
    if (is_led_by_branch(largest->loop)) return "They follow a branch that is often mispredicted, so few overlap.";
    if (misses->overlap < 3) return "They are independent, but too far apart for the core to overlap.";
    return overlaps_fully(diagnosis, largest->loop, misses)
               ? "They are independent, and overlap as far as the core allows."
               : "They are independent of each other.";
}

/* Data that would fit in L3 comes from DRAM while others fill that cache, which only the measured pace shows. */
static bool is_driven_from_l3(const Diagnosis *diagnosis, const Attribution *largest, const Misses *misses) {
    const Loop *loop = largest->loop;
    const Site *site = largest->site;
    const double held = loop->cycles * ratio(site->held_s, loop->traced_s) / site->per_iteration;
    const double wait = ratio(held - misses->walk_cycles, miss_rate(site->access));
    return misses->level == LEVEL_L3 && !misses->sampled_s &&
           wait > (latency_of(diagnosis, LEVEL_L3) + latency_of(diagnosis, LEVEL_DRAM)) / 2;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    const bool driven_out = is_driven_from_l3(diagnosis, largest, &misses);
    if (driven_out) misses.level = LEVEL_DRAM;
    const double own_bytes = fmax(access->footprint_bytes, access->reuse_bytes);
    /* What it waits for can be due to the rest of the loop's data, which drives its own out. */
    const bool crowded_out = misses.level > LEVEL_L2 && own_bytes < diagnosis->geometry.l2_bytes;
    /* Few traces give a size that is too small more often than one that is too large. */
    const bool ranges_further = access->reach_bytes > 2 * own_bytes;
    g_autofree char *data = data_phrase(access);
    if (misses.sampled_s || crowded_out)
        texts_add(finding->evidence, "Its slow %s jump about %s or more of data%s, and wait for %s.",
                  access_noun(access), format_bytes(misses.working_bytes).text, data,
                  misses.level == LEVEL_L3 ? "L3 or DRAM" : "DRAM");
    else
        texts_add(finding->evidence, "Its %s jump about %s%s of data%s, so %.0f%% miss L1 and wait mostly for %s. %s",
                  access_noun(access), format_bytes(own_bytes).text, ranges_further ? " or more" : "", data,
                  100 * miss_rate(access), level_names[misses.level], describe_overlap(diagnosis, largest, &misses));
    if (!misses.sampled_s && !crowded_out && misses.working_bytes > 2 * own_bytes)
        texts_add(finding->evidence, "The loop's data comes to %s in all.", format_bytes(misses.working_bytes).text);
    if (driven_out)
        texts_add(finding->evidence, "That much could fit in L3, but the loads are as slow as if it did not.");
    const double walking = ratio(misses.huge_saving, miss_cycles(&misses));
    if (!misses.tlb_cycles && walking >= NOTABLE_SHARE)
        texts_add(finding->evidence, "Huge pages should save about %.0f%% of the wait, in page walks.", 100 * walking);
    cite_calibrated_latency(diagnosis, misses.level, finding);
    describe_pace(largest->loop, finding);
    if (is_chained(access))
        advise(finding,
               "store the nodes in the order in which they are visited, use a flatter or smaller structure (an "
               "array, a B-tree, open addressing), or walk several chains at once.");
    else if (prefetch_for(largest->loop, access))
        advise(finding, "prefetch further ahead: the loop's prefetches come too late.");
    else if (is_led_by_branch(largest->loop))
        advise(finding, "search for several keys at once, or lay the data out so that a search needs fewer lines (a "
                        "B-tree, a hash table).");
    else if (overlaps_fully(diagnosis, largest->loop, &misses))
        advise(finding, "make fewer misses, since prefetching cannot overlap more: sort or partition the accesses by "
                        "address, or shrink the data.");
    else
        advise(finding,
               "prefetch the address that is needed some iterations later, sort or batch the accesses by address, "
               "or shrink the data towards the %s of L2.",
               format_bytes(diagnosis->geometry.l2_bytes).text);
}

const Rule memory_latency_rule = {.cause = "memory-latency",
                                  .attribute_loop = attribute_loop,
                                  .demand = demand,
                                  .sampled_s = held_by_pattern,
                                  .explain = explain};
