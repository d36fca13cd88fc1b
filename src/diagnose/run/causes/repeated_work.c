/* The same result is made again for each item: a pattern compiled, a formatter built, a file read. */
#include "diagnose/run/idioms.h"

extern const Rule repeated_work_rule;

/* The file that most of the reading was seen on, if far more was read than it holds. */
static const ActivityUse *file_read_again(const Diagnosis *diagnosis) {
    const ActivityUse *most = NULL;
    double all_s = 0, same_s = 0;
    FOR_EACH (const ActivityUse, use, diagnosis->profile->activities) {
        if (!activity_is_call(use, "read pread64 readv preadv")) continue;
        most = most ?: use->file_bytes > 0 ? use : NULL;
        all_s += use->target ? use->seconds : 0;
        same_s += most && g_strcmp0(use->target, most->target) == 0 ? use->seconds : 0;
    }
    const bool again = most && same_s > thresholds.same_file_part * all_s &&
                       same_s > thresholds.reading_part * diagnosis->total_s &&
                       diagnosis->profile->read_bytes > thresholds.many_readings * most->file_bytes + 16 * MIB;
    return again ? most : NULL;
}

static bool is_the_reader(const HotPath *path, const ActivityUse *use) {
    if (place_equal(path->where, use->where)) return true;
    return path->where && use->where && path->where->file && !path->where->foreign &&
           g_strcmp0(path->where->file, use->where->file) == 0 &&
           g_strcmp0(path->where->function, use->where->function) == 0;
}

/* The same arguments give the same result only if the callee changes nothing: it is a library's summary of a container,
 * or a loop that stores only to its own variables, collects results and calls only arithmetic. */
static bool only_computes(const HotPath *path) {
    if (place_equal(path->where, path->same_call_at))
        return text_matches(path->under, "(^|\\.)(sum|min|max|sorted|set|frozenset|mean|median|keys|values|entries)$");
    return path->loop && path->kernel_s + path->waiting_s < path->seconds / 4 &&
           !place_equal(path->loop->where, path->same_call_at) && path->loop->outer->len == 1 &&
           !text_matches(path->loop->body,
                         "(\\]|(\\.|->)\\w+|^\\*\\w+) *([-+*/^|&]?=[^=]|\\+\\+|--)|"
                         "(?<!\\w)(?!(if|while|for|min|max|len|f?abs|sqrt|log|exp|pow|push|append)\\()\\w+\\(");
}

/* Outside any loop, the program's first function and those that it calls directly run once. */
static bool may_be_repeated(const Diagnosis *diagnosis G_GNUC_UNUSED, const HotPath *path,
                            const char *idiom G_GNUC_UNUSED, Confidence *confidence G_GNUC_UNUSED) {
    const Place *root = path->root;
    return path->loop || !root || !root->text ||
           !text_matches(root->function, "^(\\(top level\\)|<module>)$|\\bmain$") ||
           !(place_equal(root, path->where) || (place_equal(root, path->caller) && !path->through->len));
}

static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &repeated_work_rule, may_be_repeated);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        double copying_s;
        if (!path->same_call || !path->same_call_at) continue;
        const bool computes = only_computes(path), is_constant = path->same_result &&
                                                                 path->kernel_s + path->waiting_s < path->seconds / 2 &&
                                                                 !idiom_of(path, "copying", &copying_s);
        Attribution *attribution = computes || is_constant
                                       ? attribute_path(diagnosis, &repeated_work_rule, path, path->seconds,
                                                        computes ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE)
                                       : NULL;
        if (attribution) attribution->where = path->same_call_at;
    }
    const ActivityUse *use = file_read_again(diagnosis);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        Attribution *attribution =
            use && is_the_reader(path, use)
                ? attribute_path(diagnosis, &repeated_work_rule, path, path->seconds, CONFIDENCE_LIKELY)
                : NULL;
        if (attribution) attribution->activity = use;
    }
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    if (largest->idiom) return explain_idiom(diagnosis, largest, finding);
    const ActivityUse *use = largest->activity;
    if (!use) {
        texts_add(finding->evidence,
                  largest->path->same_result
                      ? "For each item it works out %s, from values that this file sets only once."
                      : "For each item it calls %s, and the loop changes none of the arguments.",
                  largest->path->same_call);
        name_settling_test(largest, finding, "check that no other file changes them.");
        return advise_in_language(finding, "advice");
    }
    texts_add(finding->evidence, "It read %s, mostly from %s, which holds only %s.",
              format_bytes(diagnosis->profile->read_bytes).text, use->target, format_bytes(use->file_bytes).text);
    advise_in_language(finding, use->where && !place_is_installed(use->where) ? "rereads" : "rescans");
}

const Rule repeated_work_rule = {
    .cause = "repeated-work", .level = IS_NEEDED, .order = 1, .attribute_run = attribute_run, .explain = explain};
