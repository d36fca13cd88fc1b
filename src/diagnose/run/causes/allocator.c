/* Time inside malloc, free and their like. */
#include "diagnose/run/context.h"

extern const Rule allocator_rule;

static void attribution(Diagnosis *diagnosis) {
    attribute_activities(diagnosis, &allocator_rule, ACTIVITY_ALLOCATING);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    texts_add(finding->evidence, "%s go to allocating and freeing memory, the largest part in %s.",
              format_seconds(activity_seconds(diagnosis->profile, ACTIVITY_ALLOCATING)).text,
              largest->activity->name ?: "malloc");
    advise(finding, "reuse objects and buffers, reserve containers ahead, keep small things on the stack, or allocate "
                    "from an arena.");
}

const Rule allocator_rule = {.cause = "allocator", .attribute_run = attribution, .explain = explain};
