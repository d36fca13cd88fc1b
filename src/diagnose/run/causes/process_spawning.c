/* Starting a process takes a fork, an exec, loading its libraries and faulting its pages in: about a millisecond,
 * before it does any work. */
#include "diagnose/run/context.h"

extern const Rule process_spawning_rule;

typedef struct {
    double count, cpu_s;
    const ProcessUse *commonest;
} Spawned;

static Spawned spawned_of(const Run *run) {
    Spawned spawned = {0};
    FOR_EACH (const ProcessUse, use, run->processes) {
        if (use->count < 2 || use->cpu_s > thresholds.brief_process_s * use->count) continue;
        spawned.count += use->count;
        spawned.cpu_s += use->cpu_s;
        if (!spawned.commonest || (use->executed && !spawned.commonest->executed)) spawned.commonest = use;
    }
    return spawned;
}

static bool is_starting(const ActivityUse *use) {
    return use && activity_is_call(use, "clone clone3 fork vfork execve wait4 waitid");
}

static bool is_spawned(const Run *run, const HotPath *path) {
    FOR_EACH (const ProcessUse, use, run->processes)
        if (use->count >= 2 && use->cpu_s <= thresholds.brief_process_s * use->count &&
            g_strcmp0(use->command, path->command) == 0 && use->executed)
            return true;
    return path->brief_s > thresholds.brief_part * path->seconds;
}

/* A compiled program's children have no line of its own in their stacks. */
static const Place *starting_line(const Profile *profile) {
    FOR_EACH (const ActivityUse, use, profile->activities)
        if (is_starting(use) && use->where && !place_is_installed(use->where)) return use->where;
    return profile->main_wait;
}

static void attribute_run(Diagnosis *diagnosis) {
    const Run *run = diagnosis->run;
    if (spawned_of(run).count < thresholds.many_processes || !isnan(run->profile->idle_s)) return;
    FOR_EACH (const HotPath, path, run->hot_paths) {
        double seconds = is_spawned(run, path) ? path->seconds : 0;
        FOR_EACH (const ActivityUse, use, run->profile->activities)
            if (seconds < path->seconds && is_starting(use) && place_equal(use->where, path->where))
                seconds += use->seconds;
        Attribution *attribution =
            attribute_path(diagnosis, &process_spawning_rule, path, fmin(seconds, path->seconds), CONFIDENCE_SHOWN);
        if (attribution && !(path->where && path->where->file))
            attribution->where = starting_line(run->profile) ?: path->where;
    }
}

static bool absorbs(const Attribution *other) {
    const ActivityUse *use = other->activity;
    return use && (is_starting(use) || use->kind == ACTIVITY_FAULTING || !use->where || place_is_installed(use->where));
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Spawned spawned = spawned_of(diagnosis->run);
    if (!spawned.commonest) return;
    const bool all_seen = diagnosis->profile->method == METHOD_PERF;
    texts_add(finding->evidence, "It started %s%s brief processes, such as %s, which took %s of CPU time.",
              all_seen ? "" : "at least ", format_count(spawned.count).text, spawned.commonest->command,
              format_seconds(spawned.cpu_s).text);
    advise_in_language(finding, "fix");
}

const Rule process_spawning_rule = {.cause = "process-spawning",
                                    .level = IS_NEEDED,
                                    .attribute_run = attribute_run,
                                    .absorbs = absorbs,
                                    .explain = explain};
