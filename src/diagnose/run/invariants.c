#include "diagnose/run/invariants.h"

#define MOST_SHARES 1.02 /* samples and the kernel's accounts differ a little */

static bool has_part_above_whole(const char *sentence) {
    return text_matches(sentence, "(?<![\\d.])(?!100%)\\d{3,}% of (the|its|these)\\b");
}

/* Every percentage that is given of a loop is a part of something. */
static bool has_impossible_figure(const char *sentence) {
    return text_matches(sentence, "(?<![\\d.])(?!100%)\\d{3,}%| -?(nan|inf)%? ");
}

static bool data_fits(const Machine *machine, const Access *access) {
    const double memory = machine && machine->memory_bytes > 0 ? machine->memory_bytes : INFINITY;
    return !(fmax(access->footprint_bytes, access->reach_bytes) > memory);
}

static bool was_sampled(const Run *run, const char *function) {
    FOR_EACH (const HotPlace, hot, run->profile->functions)
        if (hot->where && g_strcmp0(hot->where->function, function) == 0) return true;
    FOR_EACH (const HotPath, path, run->hot_paths)
        FOR_EACH (const Callee, callee, path->callees)
            if (g_strcmp0(callee->name, function) == 0) return true;
    return false;
}

const char *sampled_callee(const Run *run, const Loop *loop) {
    return loop->callee && was_sampled(run, loop->callee) ? loop->callee : NULL;
}

bool keeps_invariants(const Diagnosis *diagnosis, const Attribution *largest, const Finding *finding) {
    FOR_EACH (const char, sentence, finding->evidence)
        if (has_part_above_whole(sentence) || (largest->loop && has_impossible_figure(sentence))) return false;
    const Access *access = largest->site ? largest->site->access : NULL;
    return !access || access->sharing || data_fits(diagnosis->run->machine, access);
}

/* Time that threads fail to share is also time that they spend on something. */
static bool overlaps_others(const Finding *finding) {
    for (const Rule *const *rule = rules; *rule; rule++)
        if (g_str_equal((*rule)->cause, finding->cause)) return (*rule)->level == IS_PARALLEL;
    return false;
}

void drop_finding(Run *run, Finding *finding) {
    if (finding->share >= NOTABLE_SHARE)
        texts_add(run->warnings, "%s: left out, since its figures cannot all be right.", finding_title(finding));
    g_ptr_array_remove(run->findings, finding);
}

void drop_excess_shares(Run *run) {
    const GPtrArray *findings = run->findings;
    double sum = 0;
    for (guint i = 0; i < findings->len;) {
        Finding *finding = findings->pdata[i];
        const double share = overlaps_others(finding) ? 0 : finding->share;
        if (sum + share > MOST_SHARES) {
            drop_finding(run, finding);
        } else {
            sum += share;
            i++;
        }
    }
}
