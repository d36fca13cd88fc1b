/* Containers or objects are copied whole, again and again. One large copy may well be needed. */
#include "diagnose/run/idioms.h"

extern const Rule copying_rule;

static bool judge(const Diagnosis *diagnosis G_GNUC_UNUSED, const HotPath *path, const char *idiom G_GNUC_UNUSED,
                  Confidence *confidence G_GNUC_UNUSED) {
    return path->loop;
}

static bool copies_in_function(const Diagnosis *diagnosis, const Place *place) {
    for (guint i = 0; place && i < diagnosis->attributions->len; i++) {
        const Attribution *copy = &g_array_index(diagnosis->attributions, Attribution, i);
        if (copy->rule == &copying_rule && copy->idiom && g_strcmp0(copy->where->function, place->function) == 0)
            return true;
    }
    return false;
}

/* As in `copy[key] = clone(value[key])` within clone, and in `{k: clone(v) for k, v in ...}`. */
static bool copies_by_recursion(const HotPath *path) {
    if (!path->loop || !path->loop->outer->len || !path->where || !path->where->function) return false;
    g_autofree char *name = g_regex_escape_string(path->where->function, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\w\\[(\\w+)\\] = %s\\(\\w+\\[\\1\\]\\)|\\{(\\w+): %s\\((\\w+)\\) for \\2, \\3 in", name, name);
    return text_matches(path->where->text, pattern);
}

/* A copy's destructor runs at the end of its scope, on another line. */
static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &copying_rule, judge);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (copies_by_recursion(path))
            attribute_path(diagnosis, &copying_rule, path, path->seconds, CONFIDENCE_POSSIBLE);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (!is_owned(diagnosis, path->where) && path->seconds > 0 && text_matches(path->under, "::~|drop_in_place") &&
            copies_in_function(diagnosis, path->where))
            attribute_path(diagnosis, &copying_rule, path, path->seconds, CONFIDENCE_LIKELY)->secondary = true;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    if (largest->idiom) return explain_idiom(diagnosis, largest, finding);
    texts_add(finding->evidence, "Each time round a loop, it rebuilds a whole structure member by member.");
    advise(finding, "%s", idiom_text("deep-copy", "advice"));
    name_settling_test(largest, finding, "see how much of each copy is then changed or read.");
}

const Rule copying_rule = {
    .cause = "copying", .level = IS_NEEDED, .order = 5, .attribute_run = attribute_run, .explain = explain};
