/* Without optimisation every variable lives in memory and nothing is inlined, and a sanitizer checks every access. What
 * the CPU makes of such code says nothing of the real build. */
#include "diagnose/run/context.h"

extern const Rule unoptimised_build_rule;

static const ModuleUse *sanitizer_of(const Profile *profile) {
    FOR_EACH (const ModuleUse, module, profile->modules)
        if (module->sanitized && !module->runtime) return module;
    return NULL;
}

/* rustc records no options, but with any optimisation these are always inlined. */
static double rust_debug_s(const Profile *profile) {
    double seconds = 0;
    FOR_EACH (const HotPlace, hot, profile->functions)
        if (hot->where &&
            text_matches(hot->where->function,
                         "core::(iter::range|cmp::impls|ptr::(const_ptr|mut_ptr|non_null|read|metadata)|"
                         "slice::index|mem::replace|num::)|as core::(ops::(deref|index)|slice::index)|"
                         "precondition_check$| as "
                         "Step>::|RangeIteratorImpl>::|core::intrinsics::|^<core::slice::iter::Iter(Mut)?<.*>::next$"))
            seconds += hot->seconds;
    return seconds;
}

static double unoptimised_s(const Profile *profile) {
    double seconds = 0;
    FOR_EACH (const ModuleUse, module, profile->modules) seconds += module->unoptimised_s;
    return sanitizer_of(profile) || rust_debug_s(profile) > thresholds.rust_debug_part * profile->own_s ? profile->own_s
                                                                                                        : seconds;
}

static void attribute_run(Diagnosis *diagnosis) {
    const double seconds = unoptimised_s(diagnosis->profile);
    if (!(seconds > thresholds.notably_unoptimised * (diagnosis->profile->own_s + diagnosis->profile->kernel_s)))
        return;
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        const double own_s = path->seconds - path->kernel_s - path->waiting_s;
        Attribution *attribution =
            attribute_path(diagnosis, &unoptimised_build_rule, path,
                           own_s * fmin(ratio(seconds, diagnosis->profile->own_s), 1), CONFIDENCE_SHOWN);
        if (attribution && path->loop) attribution->where = path->loop->where;
    }
}

static bool absorbs(const Attribution *other) {
    return other->loop;
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest G_GNUC_UNUSED, Finding *finding) {
    const ModuleUse *sanitized = sanitizer_of(diagnosis->profile), *main = sanitized;
    FOR_EACH (const ModuleUse, module, diagnosis->profile->modules)
        if (!main || (!sanitized && module->unoptimised_s > main->unoptimised_s)) main = module;
    g_autofree char *name = g_path_get_basename(main ? main->path : "The program");
    const bool recorded = sanitized || (main && main->unoptimised_s > 0);
    texts_add(finding->evidence,
              sanitized  ? "%s was built with a sanitizer."
              : recorded ? "The compiler's own record says that %s was built without optimisation."
                         : "%s calls small functions that any optimised build would inline.",
              name);
    if (!recorded) finding->confidence = CONFIDENCE_LIKELY;
    advise_in_language(finding, sanitized ? "sanitized" : "fix");
}

const Rule unoptimised_build_rule = {.cause = "unoptimised-build",
                                     .level = IS_NEEDED,
                                     .order = 9,
                                     .attribute_run = attribute_run,
                                     .absorbs = absorbs,
                                     .explain = explain};
