/* Containers or objects are copied whole, again and again. One large copy may well be needed. */
#include "diagnose/run/idioms.h"
#include "diagnose/run/loop_shape.h"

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

/* A copy's destructor runs at the end of its scope, on another line. */
static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &copying_rule, judge);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths)
        if (!is_owned(diagnosis, path->where) && path->seconds > 0 && text_has(path->under, "::~|drop_in_place") &&
            copies_in_function(diagnosis, path->where))
            attribute_path(diagnosis, &copying_rule, path, path->seconds, CONFIDENCE_LIKELY)->secondary = true;
}

const Rule copying_rule = {
    .cause = "copying", .level = IS_NEEDED, .order = 5, .attribute_run = attribute_run, .explain = explain_idiom};
