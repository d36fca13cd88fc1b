/* A parallel program runs on one thread for long: either in a phase that is not parallel, or because one thread was
 * given most of the parallel work. */
#include "diagnose/run/context.h"
#include "model/time_base.h"

extern const Rule serial_phase_rule, load_imbalance_rule;

typedef struct {
    double alone_s, twin_s, spinning_s;
    const HotPath *loneliest;
    double width; /* the threads that could work at once */
} Balance;

static bool in_one_function(const HotPath *path, const HotPath *other) {
    return path->where && other->where && g_strcmp0(path->where->function, other->where->function) == 0;
}

/* What only the main thread ever runs, such as setting up, is no part of the work that was shared out. */
static double alone_in(const Run *run, const HotPath *path, const Rule *rule) {
    bool shared = rule != &load_imbalance_rule || path->on_worker;
    FOR_EACH (const HotPath, other, run->hot_paths) shared |= other->twin_s > 0 && in_one_function(path, other);
    return shared ? path->alone_s : 0;
}

static Balance balance_of(const Run *run, const Rule *rule) {
    const Profile *profile = run->profile;
    Balance balance = {.spinning_s = profile->barrier_s};
    FOR_EACH (const HotPath, path, run->hot_paths) {
        balance.alone_s += alone_in(run, path, rule);
        balance.twin_s += path->twin_s;
        if (!balance.loneliest || path->alone_s > balance.loneliest->alone_s) balance.loneliest = path;
    }
    /* ptrace samples one thread at a time, so the scheduler's word is needed too. */
    double others_s = profile->barrier_s;
    FOR_EACH (const HotPath, work, run->runtime_work) others_s += work->seconds;
    if (profile->method == METHOD_PTRACE) balance.alone_s = fmin(balance.alone_s, profile->serial_s + others_s);
    balance.width = fmin(profile->cpus, fmax(profile->thread_count - 1, 2));
    return balance;
}

/* Whether the code that runs alone is also run by several threads at once. */
static bool is_parallel_code(const Run *run, const HotPath *lonely) {
    double twin_s = 0;
    FOR_EACH (const HotPath, path, run->hot_paths) {
        if (in_one_function(path, lonely) ||
            (path->root && lonely->root && lonely->on_worker && place_equal(path->root, lonely->root)))
            twin_s += path->twin_s;
    }
    return twin_s >= thresholds.least_twin * run->profile->window_s ||
           (lonely->on_worker && run->profile->barrier_s > 0);
}

/* The thread that wins a shared line more often finishes first. */
static bool fights_for_line(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = traced_loop_of(diagnosis, path);
    if (!loop) return false;
    FOR_EACH (const Site, site, loop->sites)
        if (site->access && site->access->sharing && site->per_iteration > 0.5) return true;
    return false;
}

static const Rule *rule_for(const Diagnosis *diagnosis, const Balance *balance) {
    const Profile *profile = diagnosis->profile;
    const HotPath *lonely = balance->loneliest;
    const bool disturbed =
        starvation_of(diagnosis->run).total_s > thresholds.disturbing_queue * diagnosis->total_s ||
        activity_seconds(profile, ACTIVITY_LOCKED_OUT) + activity_seconds(profile, ACTIVITY_LOCKING) >
            thresholds.disturbing_locks * diagnosis->total_s;
    if (!lonely || !lonely->where || place_is_installed(lonely->where) || balance->width < 2 || disturbed ||
        !isnan(profile->idle_s) ||
        fmax(balance->alone_s, balance->spinning_s) < thresholds.notably_alone * profile->window_s)
        return NULL;
    /* The stages of a pipeline share a line of the script, but not their work. */
    if (g_strcmp0(place_language(lonely->where), "shell") == 0) return NULL;
    if (is_parallel_code(diagnosis->run, lonely))
        return fights_for_line(diagnosis, lonely) ? NULL : &load_imbalance_rule;
    return balance->twin_s >= thresholds.parallel_phase * profile->window_s ? &serial_phase_rule : NULL;
}

/* The share is of the elapsed time, which is what spreading the work would shorten. */
static double share_lost(const Diagnosis *diagnosis, const Balance *balance) {
    const double alone_s = fmax(balance->alone_s, balance->spinning_s / (balance->width - 1));
    return fmin(alone_s / diagnosis->profile->window_s, 1) * (1 - 1 / balance->width);
}

static void attribute_for(Diagnosis *diagnosis, const Rule *rule) {
    const Run *run = diagnosis->run;
    const Balance balance = balance_of(run, rule);
    if (rule_for(diagnosis, &balance) != rule) return;
    const double seconds = diagnosis->total_s * share_lost(diagnosis, &balance);
    double sampled_s = 0;
    FOR_EACH (const HotPath, path, run->hot_paths) sampled_s += alone_in(run, path, rule);
    FOR_EACH (const HotPath, path, run->hot_paths) {
        const double alone_s = alone_in(run, path, rule);
        Attribution *attribution = attribute_path(
            diagnosis, rule, path,
            seconds * ratio(alone_s + 1e-6 * path->seconds, sampled_s + 1e-6 * diagnosis->total_s), CONFIDENCE_LIKELY);
        if (attribution && rule == &load_imbalance_rule && path->on_worker && path->root)
            attribution->where = path->root;
        if (attribution && (rule == &load_imbalance_rule ? alone_s >= path->alone_s : alone_s > path->seconds / 2))
            take_over(diagnosis, attribution);
    }
}

static void attribute_phase(Diagnosis *diagnosis) {
    attribute_for(diagnosis, &serial_phase_rule);
}

static void attribute_imbalance(Diagnosis *diagnosis) {
    attribute_for(diagnosis, &load_imbalance_rule);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Balance balance = balance_of(diagnosis->run, largest->rule);
    const double window_s = diagnosis->profile->window_s;
    if (balance.alone_s >= balance.spinning_s)
        texts_add(finding->evidence, "For %s of the %s only one thread worked%s, with %.0f CPUs to use.",
                  format_seconds(fmin(balance.alone_s, window_s)).text, format_seconds(window_s).text,
                  largest->rule == &load_imbalance_rule ? " in the parallel code" : "", balance.width);
    if (balance.spinning_s > 0.05 * window_s)
        texts_add(finding->evidence, "The others spent %s spinning at a barrier.",
                  format_seconds(balance.spinning_s).text);
    /* Lines that another cause owns would be spread out too. */
    if (finding->share < share_lost(diagnosis, &balance) - thresholds.least_share) finding->gain_high = NAN;
    const bool openmp = diagnosis->profile->uses_openmp && largest->rule == &load_imbalance_rule;
    advise_in_language(finding, openmp ? "openmp" : "fix");
}

const Rule serial_phase_rule = {
    .cause = "serial-phase", .level = IS_PARALLEL, .order = 10, .attribute_run = attribute_phase, .explain = explain};
const Rule load_imbalance_rule = {.cause = "load-imbalance",
                                  .level = IS_PARALLEL,
                                  .order = 10,
                                  .attribute_run = attribute_imbalance,
                                  .explain = explain};
