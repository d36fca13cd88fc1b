/* A sync waits for the device, however little was written. */
#include "diagnose/run/context.h"

extern const Rule disk_sync_rule;

/* A write waits for storage only to a file that was opened with O_SYNC, or when it is throttled after many megabytes.
 */
static bool is_sync(const Profile *profile, const ActivityUse *use) {
    const bool small_writes = profile->written_bytes < thresholds.small_sync_bytes * profile->writes;
    return activity_is_call(use, "fsync fdatasync sync_file_range msync syncfs sync") ||
           (use->kind == ACTIVITY_ON_DISK && small_writes && activity_is_call(use, "write pwrite64 writev"));
}

typedef struct {
    double seconds, waits;
    const ActivityUse *largest;
} Syncs;

static Syncs syncs_at(const Profile *profile, const Place *place) {
    Syncs syncs = {0};
    FOR_EACH (const ActivityUse, use, profile->activities) {
        if (!is_sync(profile, use) || (place && !place_equal(use->where, place))) continue;
        syncs.seconds += use->seconds;
        syncs.waits += MAX(use->waits, 0);
        syncs.largest = syncs.largest ?: use;
    }
    return syncs;
}

/* A sample in the kernel does not always tell which call it is in. On a line that waits in a sync, it is that one. */
static double unnamed_calls_s(const Profile *profile, const Place *place) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, use, profile->activities)
        seconds += use->kind == ACTIVITY_CALLING && !use->name && place_equal(use->where, place) ? use->seconds : 0;
    return seconds;
}

static void attribute_run(Diagnosis *diagnosis) {
    if (syncs_at(diagnosis->profile, NULL).waits < thresholds.many_syncs) return;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        double seconds = path->where ? syncs_at(diagnosis->profile, path->where).seconds : 0;
        if (seconds > 0) seconds += unnamed_calls_s(diagnosis->profile, path->where);
        attribute_path(diagnosis, &disk_sync_rule, path,
                       seconds > thresholds.syncing_part * path->seconds ? path->seconds : seconds, CONFIDENCE_SHOWN);
    }
}

static bool absorbs(const Attribution *other) {
    return other->activity && activity_is_call(other->activity, "fsync fdatasync");
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    const Syncs syncs = syncs_at(profile, NULL);
    if (!syncs.largest) return;
    texts_add(finding->evidence, "It spent %s in %s%s%s, and waited for storage at least %s times.",
              format_seconds(syncs.seconds).text, syncs.largest->name, syncs.largest->target ? " on " : "",
              syncs.largest->target ?: "", format_rounded(syncs.waits).text);
    if (profile->writes > 0)
        texts_add(finding->evidence, "Its writes were of %s on average.",
                  format_bytes(round(profile->written_bytes / profile->writes)).text);
    advise_in_language(finding, finding->where && !place_is_installed(finding->where) ? "fix" : "settings");
}

const Rule disk_sync_rule = {
    .cause = "disk-sync", .level = IS_RUNNING, .attribute_run = attribute_run, .absorbs = absorbs, .explain = explain};
