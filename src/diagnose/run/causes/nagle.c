/* TCP holds a small write back until the one before is acknowledged, and the peer delays that acknowledgement for 40 ms
 * in the hope of having something to send. */
#include "diagnose/run/context.h"

extern const Rule nagle_rule;

#define DELAYED_ACK_S 0.04

static bool is_delayed(const ActivityUse *use) {
    return use && use->delayed_acks >= thresholds.fewest_delayed_acks &&
           use->delayed_acks * DELAYED_ACK_S > use->seconds / 2;
}

/* The writes take next to no time, so they may not have been sampled. */
static const ActivityUse *hottest_send(const Profile *profile) {
    FOR_EACH (const ActivityUse, use, profile->activities)
        if (use->kind == ACTIVITY_CALLING && activity_is_call(use, "write writev sendto sendmsg") && use->where &&
            g_str_has_prefix(use->target ?: "", "the socket"))
            return use;
    return NULL;
}

static void attribute_run(Diagnosis *diagnosis) {
    FOR_EACH (const ActivityUse, use, diagnosis->profile->activities) {
        if (!is_delayed(use)) continue;
        const ActivityUse *write = hottest_send(diagnosis->profile);
        Attribution *attribution = attribute_activity(diagnosis, &nagle_rule, use);
        attribution->confidence = CONFIDENCE_LIKELY;
        if (write) attribution->where = write->where;
    }
}

static bool absorbs(const Attribution *other) {
    return is_delayed(other->activity);
}

static void explain(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const ActivityUse *wait = largest->activity;
    g_autofree char *label = wait->where ? place_label(wait->where) : NULL;
    texts_add(finding->evidence,
              "%s waits%s%s lasted about 40 ms each, the time for which Linux delays an acknowledgement.",
              format_count(wait->delayed_acks).text, label ? " at " : "", label ?: "");
    advise_in_language(finding, "fix");
}

const Rule nagle_rule = {
    .cause = "nagle", .level = IS_RUNNING, .attribute_run = attribute_run, .absorbs = absorbs, .explain = explain};
