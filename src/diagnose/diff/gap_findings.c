/* Explains a gap by what each side's own diagnosis found. */
#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/gap.h"
#include "diagnose/run/context.h"

#define CLEAR_SHARE 0.25 /* where the timings show no gap, a smaller finding could be noise as well */
#define ALIKE 0.7        /* a cause with this much of its share on the faster side too has not changed in kind */

static double share_of(const Run *run, const char *cause) {
    double share = 0;
    FOR_EACH (const Finding, finding, run->findings)
        if (g_str_equal(finding->cause, cause)) share += fmax(finding->share, 0);
    return share;
}

static bool is_about_efficiency(const char *cause) {
    for (const Rule *const *rule = rules; *rule; rule++)
        if (g_str_equal((*rule)->cause, cause)) return (*rule)->level == IS_EFFICIENT;
    return true;
}

/* More instructions bring more of each stall with them, and that is not the stall's doing. */
static double work_ratio(const Gap *gap, const char *cause) {
    const bool is_work = g_strv_contains(
        (const char *[]){"allocator", "not-vectorised", "call-overhead", "syscalls", "page-faults", "waiting", NULL},
        cause);
    return is_work || !is_about_efficiency(cause) ? 1 : fmax(1, gap->slow->instructions / gap->fast->instructions);
}

static char *contrast(const Gap *gap, const Finding *original, double fast_s) {
    const char *slow = gap_side(gap, gap->slow), *fast = gap_side(gap, gap->fast);
    if (!gap_was_examined(gap->fast))
        return g_strdup_printf("It takes %.0f%% of %s; %s was not examined.", 100 * original->share, slow, fast);
    if (fast_s == 0) return g_strdup_printf("Only %s has this.", slow);
    return g_strdup_printf("It takes %s in %s against %s in %s.", format_seconds(original->share * gap->slow_time).text,
                           slow, format_seconds(fast_s).text, fast);
}

static void doubt(Finding *finding, const char *settle) {
    finding->confidence = CONFIDENCE_POSSIBLE;
    if (!finding->settle) finding->settle = g_strdup(settle);
}

static void carry(const Gap *gap, const Finding *original, bool alike) {
    const double slow_share = share_of(gap->slow->run, original->cause),
                 fast_share = share_of(gap->fast->run, original->cause);
    if (!(original->share >= (gap->shown ? 0 : CLEAR_SHARE)) || alike != (fast_share >= ALIKE * slow_share)) return;
    const double fast_s = fast_share * gap->fast_time * ratio(original->share, slow_share);
    const double extra_s = original->share * gap->slow_time - fast_s * work_ratio(gap, original->cause);
    const double share = fmin(extra_s / (gap->slow_time - gap->fast_time), gap_left(gap));
    if (!(share >= WORTH_NAMING)) return;
    Finding *finding = schema_copy(&finding_schema, original);
    g_ptr_array_add(gap->result->findings, finding);
    finding->share = share;
    finding->gain_low = finding->gain_high = NAN;
    g_ptr_array_set_size(finding->places, 0);
    g_ptr_array_insert(finding->evidence, 0, contrast(gap, original, fast_s));
    gap_describe_line(gap, finding);
    /* The same stall for longer may be a worse case of it, more work, or a slower machine. */
    if (!gap_was_examined(gap->fast) || (alike && !gap->isolated[ASPECT_WORK] && gap->shares[ASPECT_WORK] >= share))
        doubt(finding, "check that both sides do the same work; with counters, `cpuwhy stat` counts it.");
    if (!gap->shown) doubt(finding, "a longer --budget would show whether there is a gap for it to explain.");
}

void explain_by_findings(const Gap *gap) {
    if (!gap_was_examined(gap->slow)) return;
    const bool sibling = finding_find(gap->result->findings, "smt-contention");
    FOR_EACH (const Finding, finding, gap->slow->run->findings)
        if (!sibling || !g_str_equal(finding->cause, "smt-contention")) carry(gap, finding, false);
    FOR_EACH (const Finding, finding, gap->slow->run->findings)
        if (gap->shown && !g_str_equal(finding->cause, "smt-contention")) carry(gap, finding, true);
}
