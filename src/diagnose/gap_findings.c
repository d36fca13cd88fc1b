/* Explains a gap by what each side's own diagnosis found. */
#include "diagnose/gap.h"
#include "diagnose/suspects.h"
#include "model/units.h"

#define ALIKE 0.7 /* a cause with this much of its share on the faster side too has not changed in kind */

static double share_of(const Run *run, const char *cause) {
    double share = 0;
    FOR_EACH (const Finding, finding, run->findings)
        if (g_str_equal(finding->cause, cause)) share += fmax(finding->share, 0);
    return share;
}

/* More instructions bring more of each stall with them, and that is not the stall's doing. */
static double work_ratio(const Gap *gap, const char *cause) {
    const bool is_work = g_strv_contains(
        (const char *[]){"allocator", "not-vectorised", "call-overhead", "syscalls", "page-faults", "waiting", NULL},
        cause);
    return is_work ? 1 : fmax(1, gap->slow->instructions / gap->fast->instructions);
}

static void carry(const Gap *gap, const Finding *original, bool alike) {
    const double slow_share = share_of(gap->slow->run, original->cause),
                 fast_share = share_of(gap->fast->run, original->cause);
    if (!(original->share > 0) || alike != (fast_share >= ALIKE * slow_share)) return;
    const double slow_s = original->share * gap->slow_time;
    const double fast_s = fast_share * gap->fast_time * original->share / slow_share;
    const double extra_s = slow_s - fast_s * work_ratio(gap, original->cause);
    const double share = fmin(extra_s / (gap->slow_time - gap->fast_time), gap_left(gap));
    if (share < WORTH_NAMING) return;
    Finding *finding = record_copy(&finding_schema, original);
    g_ptr_array_add(gap->result->findings, finding);
    finding->share = share;
    finding->gain_low = finding->gain_high = NAN;
    g_ptr_array_set_size(finding->places, 0);
    const char *slow = gap_side(gap, gap->slow), *fast = gap_side(gap, gap->fast);
    const bool compared = gap_was_examined(gap->fast);
    char *sentence =
        !compared    ? g_strdup_printf("It takes %.0f%% of %s; %s was not examined.", 100 * original->share, slow, fast)
        : fast_s > 0 ? g_strdup_printf("It takes %s in %s against %s in %s.", format_seconds(slow_s).text, slow,
                                       format_seconds(fast_s).text, fast)
                     : g_strdup_printf("Only %s has this.", slow);
    g_ptr_array_insert(finding->evidence, 0, sentence);
    /* The same stall for longer may be a worse case of it, more work, or a slower machine. */
    const bool in_doubt = !compared || (alike && !gap->isolated[ASPECT_WORK] && gap->shares[ASPECT_WORK] >= share);
    if (in_doubt) finding->confidence = CONFIDENCE_POSSIBLE;
    if (in_doubt && !finding->settle)
        finding->settle = g_strdup("check that both sides do the same work; with counters, `cpuwhy stat` counts it.");
}

void explain_by_findings(const Gap *gap) {
    if (!gap_was_examined(gap->slow)) return;
    const bool sibling = suspect_find(gap->result->findings, "smt-contention");
    for (int alike = 0; alike < 2; alike++)
        FOR_EACH (const Finding, finding, gap->slow->run->findings)
            if (!sibling || !g_str_equal(finding->cause, "smt-contention")) carry(gap, finding, alike);
}
