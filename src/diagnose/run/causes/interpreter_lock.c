/* Only the thread that holds the interpreter's lock runs its code, so threads that compute take turns. */
#include "diagnose/run/context.h"

extern const Rule interpreter_lock_rule;

static bool is_for_the_lock(const ActivityUse *use) {
    return use && use->kind == ACTIVITY_LOCKED_OUT && g_strcmp0(use->target, INTERPRETER_LOCK) == 0;
}

/* The line to change is the one that hands out the work, where the main thread waits for it. */
static void attribute_run(Diagnosis *diagnosis) {
    FOR_EACH (const ActivityUse, use, diagnosis->profile->activities)
        if (is_for_the_lock(use))
            attribute_activity(diagnosis, &interpreter_lock_rule, use)->where =
                diagnosis->profile->main_wait ?: use->where;
}

static bool absorbs(const Attribution *other) {
    return is_for_the_lock(other->activity) || (other->activity && other->activity->kind == ACTIVITY_LOCKING);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    texts_add(finding->evidence,
              "Threads waited %s for the interpreter's lock while a CPU was free; on average %.1f of them ran.",
              format_seconds(finding->share * diagnosis->total_s).text,
              ratio(profile->own_s + profile->kernel_s, profile->window_s));
    advise_in_language(finding, "fix");
}

const Rule interpreter_lock_rule = {.cause = "interpreter-lock",
                                    .level = IS_PARALLEL,
                                    .attribute_run = attribute_run,
                                    .absorbs = absorbs,
                                    .explain = explain};
