#include "diagnose/run/context.h"

#define SIBLING_SLOWDOWN 2.0
#define MOST_STRETCH 1.5 /* published latencies are best cases */

void attribute_site(Diagnosis *diagnosis, const Rule *rule, const Loop *loop, const Site *site, double seconds,
                    Confidence confidence) {
    const Attribution attribution = {.rule = rule,
                                     .seconds = seconds,
                                     .confidence = confidence,
                                     .where = site   ? site->where
                                              : loop ? loop->where
                                                     : NULL,
                                     .loop = loop,
                                     .site = site};
    if (seconds > 0 && isfinite(seconds)) g_array_append_val(diagnosis->attributions, attribution);
}

void attribute_activities(Diagnosis *diagnosis, const Rule *rule, ActivityKind kind) {
    FOR_EACH (const ActivityUse, activity, diagnosis->profile->activities) {
        const Attribution attribution = {.rule = rule,
                                         .seconds = activity->seconds,
                                         .confidence =
                                             activity->source == SOURCE_SAMPLED ? CONFIDENCE_SHOWN : CONFIDENCE_LIKELY,
                                         .where = activity->where,
                                         .activity = activity};
        if (activity->kind == kind && activity->seconds > 0) g_array_append_val(diagnosis->attributions, attribution);
    }
}

double activity_seconds(const Profile *profile, ActivityKind kind) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, activity, profile->activities)
        seconds += activity->kind == kind ? activity->seconds : 0;
    return seconds;
}

double core_seconds(const Remainder *left, double cycles) {
    const ModelCycles *model = &left->loop->model;
    const double fit = ratio(left->cycles - model->issue, model->hazards - model->issue);
    return left->seconds * fmin(ratio(cycles * CLAMP(fit, 0, MOST_STRETCH), left->cycles), 1);
}

bool is_paced_by_chain(const Loop *loop) {
    return loop->model.chain > (loop->model.chain >= LONG_CHAIN_CYCLES ? 1.35 : 1.5) * fmax(loop->model.issue, 1);
}

double working_seconds(const Remainder *left, double work_cycles) {
    return left->seconds * (left->measured ? fmin(ratio(SIBLING_SLOWDOWN * work_cycles, left->cycles), 1) : 1);
}

void describe_pace(const Loop *loop, double unhindered_cycles, Finding *finding) {
    if (isnan(loop->cycles) || isnan(loop->trips)) return;
    texts_add(finding->evidence, "An iteration of %.0f instructions takes %s cycles, where about %s would do.",
              loop->instructions, format_rounded(round(loop->cycles * 10) / 10).text,
              format_rounded(round(unhindered_cycles * 10) / 10).text);
}

void name_settling_test(const Attribution *attribution, Finding *finding, const char *test) {
    if (attribution->confidence == CONFIDENCE_POSSIBLE) finding->settle = g_strdup(test);
}
