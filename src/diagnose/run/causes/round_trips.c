/* Each request waits for its reply before the next is sent, so every item pays two system calls, two wake-ups and the
 * network's delay. */
#include "diagnose/run/context.h"

extern const Rule round_trips_rule;

static const char sends[] = "write writev sendto sendmsg",
                  receives[] = "read readv recvfrom recvmsg poll ppoll select pselect6 epoll_wait epoll_pwait";

static bool is_on_channel(const ActivityUse *use) {
    if (!use || !(activity_is_call(use, sends) || activity_is_call(use, receives))) return false;
    if (use->kind != ACTIVITY_CALLING) return use->kind == ACTIVITY_ON_SOCKET || use->kind == ACTIVITY_ON_PIPE;
    return use->target && (g_str_has_prefix(use->target, "the socket") || g_str_has_prefix(use->target, "the pipe"));
}

static double channel_s_at(const Profile *profile, const Place *place) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, use, profile->activities)
        seconds += is_on_channel(use) && (!place || place_equal(use->where, place)) ? use->seconds : 0;
    return seconds;
}

static bool streams(const Profile *profile) {
    FOR_EACH (const ActivityUse, use, profile->activities)
        if (is_on_channel(use) && activity_is_call(use, sends))
            return use->bytes > thresholds.request_bytes || use->kind != ACTIVITY_CALLING;
    return false;
}

static const HotPath *path_at(const Run *run, const Place *place) {
    FOR_EACH (const HotPath, path, run->hot_paths)
        if (place && place_equal(path->where, place)) return path;
    return NULL;
}

static bool has_waited_for_replies(const Profile *profile) {
    return profile->replies >= thresholds.many_trips &&
           profile->reply_wait_s <= thresholds.slowest_trip_s * profile->replies;
}

static bool reads_after(const Run *run, const ActivityUse *send, const HotPath *sender) {
    FOR_EACH (const ActivityUse, use, run->profile->activities) {
        const HotPath *reader = activity_is_call(use, receives) ? path_at(run, use->where) : NULL;
        if (reader && g_strcmp0(use->target, send->target) == 0 && hot_paths_share_loop(reader, sender) &&
            reader->loop->where->line > sender->loop->where->line)
            return true;
    }
    return false;
}

/* An event loop finds other work, or the reply is there already, so no thread blocks. The client is then known by its
 * loop, which writes a little and reads the same socket, or awaits. */
static const HotPath *unblocked_client_of(const Run *run) {
    FOR_EACH (const ActivityUse, use, run->profile->activities) {
        const HotPath *path = is_on_channel(use) && activity_is_call(use, sends) ? path_at(run, use->where) : NULL;
        if (!path || !path->loop ||
            !(run->profile->writes >= thresholds.many_trips && run->profile->reads >= thresholds.many_trips))
            continue;
        const bool awaits = text_matches(path->loop->body, "\\bawait\\b") &&
                            !text_matches(path->loop->header, "\\bawait\\b|\\basync for\\b|^while [Tt(]*rue") &&
                            run->profile->reads > run->profile->writes / 2;
        if (awaits || reads_after(run, use, path)) return path;
    }
    return NULL;
}

static const HotPath *client_of(const Run *run) {
    const HotPath *waiter = has_waited_for_replies(run->profile) ? path_at(run, run->profile->reply_wait) : NULL;
    return waiter ?: unblocked_client_of(run);
}

/* A loop on the very line that waits, or one until enough has come, is over the parts of one reply. */
static const Place *line_for_each_item(const HotPath *client) {
    const SourceLoop *loop = client->loop;
    if (!loop || !loop->where) return client->where;
    const bool over_parts = place_equal(loop->where, client->where) &&
                            (loop->line == client->where->line || text_matches(loop->header, "^(while|do)\\b"));
    return over_parts && loop->outer_where ? loop->outer_where : loop->where;
}

static void attribute_run(Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    const HotPath *client = client_of(diagnosis->run);
    if (!client || streams(profile) || channel_s_at(profile, NULL) < thresholds.notable_talking * diagnosis->total_s ||
        place_is_installed(client->where))
        return;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        const double seconds = path->where ? channel_s_at(profile, path->where) : 0;
        Attribution *attribution = attribute_path(
            diagnosis, &round_trips_rule, path,
            seconds > thresholds.talking_part * path->seconds ? path->seconds : seconds, CONFIDENCE_LIKELY);
        if (attribution) attribution->where = line_for_each_item(client);
    }
}

static bool absorbs(const Attribution *other) {
    return is_on_channel(other->activity);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    g_autofree char *label = has_waited_for_replies(profile) ? place_label(profile->reply_wait) : NULL;
    if (label)
        texts_add(finding->evidence, "It waited for a reply at least %s times, for %s in all, at %s.",
                  format_rounded(profile->replies).text, format_seconds(profile->reply_wait_s).text, label);
    else
        texts_add(finding->evidence,
                  "Each time round the loop it sends a request and takes the reply. In all it made %s writes, of %s on "
                  "average.",
                  format_rounded(profile->writes).text, format_bytes(profile->written_bytes / profile->writes).text);
    advise_in_language(finding, "fix");
}

const Rule round_trips_rule = {.cause = "round-trips",
                               .level = IS_RUNNING,
                               .order = 1,
                               .attribute_run = attribute_run,
                               .absorbs = absorbs,
                               .explain = explain};
