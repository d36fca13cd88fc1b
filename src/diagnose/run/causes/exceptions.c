/* Throwing captures or unwinds the stack, which costs microseconds: a thousand times a test. */
#include "diagnose/run/idioms.h"

extern const Rule exceptions_rule;

/* A stripped Python has no names for this work, but it falls on these lines. */
static bool is_handling(const HotPath *path) {
    return path->where && text_matches(path->where->text, "^(raise|except)\\b");
}

static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &exceptions_rule, NULL);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (is_handling(path)) attribute_path(diagnosis, &exceptions_rule, path, path->seconds, CONFIDENCE_LIKELY);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    if (largest->idiom) return explain_idiom(diagnosis, largest, finding);
    texts_add(finding->evidence, "Raising and catching exceptions takes %s.",
              format_seconds(finding->share * diagnosis->total_s).text);
    advise_in_language(finding, "fix");
}

const Rule exceptions_rule = {
    .cause = "exceptions", .level = IS_NEEDED, .order = 1, .attribute_run = attribute_run, .explain = explain};
