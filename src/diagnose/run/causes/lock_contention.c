/* Threads sleep or spin until another lets go of a lock, and pay in system calls and cache misses to hand it over. */
#include "diagnose/run/context.h"

extern const Rule lock_contention_rule;

#define SHORTEST_SAMPLE_S 1e-6 /* less is left by rounding */

static bool locks_are_contended(const Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    double seconds = activity_seconds(profile, ACTIVITY_LOCKING) + activity_seconds(profile, ACTIVITY_LOCKED_OUT);
    FOR_EACH (const Loop, loop, profile->loops) seconds += loop->spinning_s;
    return seconds > thresholds.contended_share * diagnosis->total_s;
}

static void attribute_loop(Diagnosis *diagnosis, const Loop *loop) {
    if (diagnosis->profile->thread_count < 2) return;
    const Site *main = NULL;
    double shared_s = 0;
    FOR_EACH (const Site, site, loop->sites) {
        if (!site->in_lock && site->operation != OP_PAUSE) continue;
        if (!main || site->held_s > main->held_s) main = site;
        shared_s += site->access && site->access->sharing && site->access->sharing->same_bytes ? site->held_s : 0;
    }
    const double seconds = fmax(fmax(loop->spinning_s, shared_s), locks_are_contended(diagnosis) ? loop->locking_s : 0);
    attribute_site(diagnosis, &lock_contention_rule, loop, main, fmin(seconds, stalled_seconds(loop)),
                   CONFIDENCE_LIKELY);
}

static void attribute_run(Diagnosis *diagnosis) {
    attribute_activities(diagnosis, &lock_contention_rule, ACTIVITY_LOCKED_OUT);
    attribute_activities(diagnosis, &lock_contention_rule, ACTIVITY_LOCKING);
    attribute_activities(diagnosis, &lock_contention_rule, ACTIVITY_KERNEL_LOCK);
}

static const char *name_of_lock(const Diagnosis *diagnosis, const Attribution *largest) {
    if (largest->activity && largest->activity->target) return largest->activity->target;
    FOR_EACH (const ActivityUse, activity, diagnosis->profile->activities)
        if ((activity->kind == ACTIVITY_LOCKED_OUT || activity->kind == ACTIVITY_LOCKING) && activity->target)
            return activity->target;
    for (guint i = 0; largest->loop && i < largest->loop->sites->len; i++) {
        const Site *site = largest->loop->sites->pdata[i];
        if (site->in_lock && site->access && site->access->sharing) return site->access->sharing->data;
    }
    return NULL;
}

static void describe_waiters(const Profile *profile, Finding *finding) {
    FOR_EACH (const ActivityUse, activity, profile->activities) {
        if (activity->kind != ACTIVITY_LOCKED_OUT || !activity->waiters) continue;
        texts_add(finding->evidence, "Waiting: %s.", activity->waiters);
        return;
    }
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    if (largest->activity && largest->activity->kind == ACTIVITY_KERNEL_LOCK) {
        texts_add(finding->evidence, "In %s, threads spin on %s of the kernel's.",
                  largest->activity->name ?: "page faults", largest->activity->target ?: "a lock");
        advise(finding, "do this less often, or give each thread its own file, mapping or process.");
        return;
    }
    const double asleep_s = activity_seconds(profile, ACTIVITY_LOCKED_OUT),
                 calls_s = activity_seconds(profile, ACTIVITY_LOCKING);
    const double spinning_s = finding->share * diagnosis->total_s - asleep_s - calls_s;
    const char *lock = name_of_lock(diagnosis, largest);
    texts_add(finding->evidence,
              "For the lock%s%s, threads spend %s asleep, %s in the kernel and %s spinning or taking it.",
              lock ? " in " : "", lock ?: "", format_seconds(asleep_s).text, format_seconds(calls_s).text,
              format_seconds(spinning_s > SHORTEST_SAMPLE_S ? spinning_s : 0).text);
    describe_waiters(profile, finding);
    if (asleep_s > finding->share * diagnosis->total_s * 0.7)
        advise(finding,
               "hold the lock for less: move the work out of it, or split the data and the lock between the threads.");
    else
        advise(finding, "take the lock less often: batch the updates in each thread, or split the data and the lock.");
}

const Rule lock_contention_rule = {
    .cause = "lock-contention", .attribute_loop = attribute_loop, .attribute_run = attribute_run, .explain = explain};
