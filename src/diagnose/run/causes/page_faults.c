/* The first touch of a page enters the kernel, which must find a frame, fill it and map it. */
#include "diagnose/run/context.h"

extern const Rule page_faults_rule;

static void attribution(Diagnosis *diagnosis) {
    attribute_activities(diagnosis, &page_faults_rule, ACTIVITY_FAULTING);
}

static bool gives_memory_back(const Profile *profile, double faulting_s) {
    double seconds = 0;
    FOR_EACH (const ActivityUse, activity, profile->activities)
        if (activity->name &&
            g_strv_contains((const char *[]){"munmap", "madvise", "brk", "mremap", NULL}, activity->name))
            seconds += activity->seconds;
    return seconds > 0.05 * faulting_s;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const Profile *profile = diagnosis->profile;
    const double seconds = activity_seconds(profile, ACTIVITY_FAULTING);
    if (profile->page_faults > 0)
        texts_add(finding->evidence, "%s page faults take %s in the kernel, %s each.",
                  format_rounded(profile->page_faults).text, format_seconds(seconds).text,
                  format_seconds(seconds / profile->page_faults).text);
    else
        texts_add(finding->evidence, "Page faults take %s in the kernel.", format_seconds(seconds).text);
    if (profile->process_count > 20)
        advise(finding, "start fewer processes: each faults its memory in afresh.");
    else if (gives_memory_back(profile, seconds))
        advise(
            finding,
            "keep buffers for reuse instead of giving them back to the kernel; for malloc, raise M_MMAP_THRESHOLD and "
            "M_TRIM_THRESHOLD.");
    else
        advise(finding, "touch less fresh memory, or reuse buffers. If it is in small pages, fault it in at once with "
                        "huge pages or MAP_POPULATE.");
}

const Rule page_faults_rule = {.cause = "page-faults", .attribute_run = attribution, .explain = explain};
