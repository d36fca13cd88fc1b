/* A line can be written by one core at a time, so threads that use it together pass it back and forth, whether they use
 * the same bytes of it or not. */
#include "diagnose/run/stalls/access_pattern.h"

#include <inttypes.h>

extern const Rule false_sharing_rule, true_sharing_rule;

static double shared_part(const Site *site) {
    const Sharing *sharing = site->access ? site->access->sharing : NULL;
    return sharing ? fmin(sharing->share / thresholds.often_shared, 1) : 0;
}

/* A store that waits for its line holds up nothing until the store buffer is full, and then any access may wait. */
static double held_behind_stores(const Loop *loop) {
    double stores = 0, held_s = 0;
    FOR_EACH (const Site, site, loop->sites) {
        if (!site->access) continue;
        stores += site->access->stores ? site->per_iteration * shared_part(site) : 0;
        held_s += miss_rate(site->access) < thresholds.rare_misses ? site->held_s * (1 - shared_part(site)) : 0;
    }
    return held_s * fmin(stores, 1);
}

/* What a timed loop takes beyond its work and its sampled misses, up to so many cycles of an iteration. */
static double timed_stall_s(const Loop *loop, double most_cycles) {
    if (!(loop->cycles > 0)) return 0;
    double left_s = loop->traced_s * (1 - loop->model.mispredicts / loop->cycles);
    FOR_EACH (const Site, site, loop->sites)
        if (site->access && miss_rate(site->access) >= thresholds.rare_misses && !is_regular(site->access))
            left_s -= site->held_s * (1 - shared_part(site)) / thresholds.held_part;
    return fmin(left_s, loop->traced_s * most_cycles / loop->cycles);
}

static void claim_shared(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, bool same_bytes) {
    double held_s = 0, accesses = 0;
    FOR_EACH (const Site, site, loop->sites) {
        held_s += site->held_s * shared_part(site);
        accesses += site->per_iteration * shared_part(site);
    }
    const double possible = accesses * diagnosis->costs->transfer_ns * 1e-9 * diagnosis->clock_hz;
    const double sampled_s = held_s + (loop->cycles > 0 ? 0 : held_behind_stores(loop));
    const double seconds =
        fmin(fmax(sampled_s * ratio(possible, possible + loop->model.mispredicts), timed_stall_s(loop, possible)),
             stalled_seconds(loop));
    FOR_EACH (const Site, site, loop->sites) {
        if (!shared_part(site) || site->in_lock || site->access->sharing->same_bytes != same_bytes) continue;
        const double part = held_s > 0 ? site->held_s / held_s : site->per_iteration / accesses;
        attribute_site(diagnosis, rule, loop, site, seconds * part * shared_part(site), CONFIDENCE_LIKELY);
    }
}

static void claim_false(Diagnosis *diagnosis, const Loop *loop) {
    claim_shared(diagnosis, &false_sharing_rule, loop, false);
}

static void claim_true(Diagnosis *diagnosis, const Loop *loop) {
    claim_shared(diagnosis, &true_sharing_rule, loop, true);
}

static void describe_line(const Attribution *largest, Finding *finding) {
    const Sharing *line = largest->site->access->sharing;
    texts_add(finding->evidence,
              "In one cache line of %s, thread %" PRId64 " writes %" PRId64 " bytes at offset %" PRId64
              " while thread %" PRId64 " %s %" PRId64 " at offset %" PRId64 ".",
              line->data ?: "memory", line->thread, line->bytes, line->offset, line->other_thread,
              line->other_writes ? "writes" : "reads", line->other_bytes, line->other_offset);
    describe_pace(largest->loop, finding);
}

static void explain_false(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    describe_line(largest, finding);
    if (largest->site->access->sharing->other_writes)
        advise(finding,
               "give each thread's data a line of its own (alignas(%d)), or keep it in a local and store it once.",
               LINE_BYTES);
    else
        advise(finding, "move the field that is written onto another line (alignas(%d)) than those that are only read.",
               LINE_BYTES);
}

static void explain_true(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    describe_line(largest, finding);
    advise(finding, "write it less often: keep a copy in each thread and merge them in batches; for a reference count, "
                    "borrow the pointer instead of copying it.");
}

const Rule false_sharing_rule = {.cause = "false-sharing", .attribute_loop = claim_false, .explain = explain_false};
const Rule true_sharing_rule = {.cause = "true-sharing", .attribute_loop = claim_true, .explain = explain_true};
