/* The collector works in proportion to what is allocated, so its time is charged to the lines that allocate. */
#include "diagnose/run/context.h"

extern const Rule garbage_collection_rule;

static double collecting_s(const HotPath *path) {
    return hot_path_seconds_in(path, thread_role_frames[THREAD_COLLECTING]);
}

static double allocating_s(const HotPath *path) {
    return fmax(collecting_s(path), fmax(hot_path_seconds_in(path, "runtime.mallocgc*"),
                                         hot_path_seconds_in(path, "*Allocator::allocate")));
}

static double on_own_threads_s(const Run *run) {
    double seconds = 0;
    FOR_EACH (const HotPath, work, run->runtime_work) seconds += collecting_s(work);
    return seconds;
}

/* Where no line is seen to allocate, as when that is inlined, the hot ones are taken to. */
static double weight_of(const HotPath *path) {
    return allocating_s(path) + 0.02 * (path->seconds - path->waiting_s);
}

/* What a line that has another cause makes the collector do is that cause's. */
static void attribute_run(Diagnosis *diagnosis) {
    const Run *run = diagnosis->run;
    const double apart_s = on_own_threads_s(run);
    double all_s = apart_s, weights = 0;
    FOR_EACH (const HotPath, path, run->hot_paths) all_s += collecting_s(path), weights += weight_of(path);
    FOR_EACH (const HotPath, path, run->hot_paths) {
        const double part_s = apart_s * ratio(weight_of(path), weights);
        if (all_s >= thresholds.notable_collecting * diagnosis->total_s &&
            !add_to_owner(diagnosis, path->where, part_s))
            attribute_path(diagnosis, &garbage_collection_rule, path, allocating_s(path) + part_s, CONFIDENCE_LIKELY);
    }
}

static bool absorbs(const Attribution *other) {
    return other->activity && other->activity->kind == ACTIVITY_ALLOCATING &&
           g_strcmp0(other->activity->name, "runtime.mallocgc") == 0;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    double within_s = 0;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) within_s += collecting_s(path);
    const double apart_s = on_own_threads_s(diagnosis->run);
    if (apart_s > 0)
        texts_add(finding->evidence, "The collector runs for %s on threads of its own, and for %s on the program's.",
                  format_seconds(apart_s).text, format_seconds(within_s).text);
    else
        texts_add(finding->evidence, "The collector runs for %s, set off by what this line allocates.",
                  format_seconds(within_s).text);
    advise_in_language(finding, "fix");
}

const Rule garbage_collection_rule = {.cause = "garbage-collection",
                                      .level = IS_NEEDED,
                                      .order = 8,
                                      .attribute_run = attribute_run,
                                      .absorbs = absorbs,
                                      .explain = explain};
