/* Keys that fall in few buckets make each look-up walk a long chain. A large table is slow too, but for its misses: its
 * chains are short. */
#include "diagnose/run/idioms.h"
#include "diagnose/run/loop_shape.h"

extern const Rule bad_hash_rule;

static double chain_at(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = traced_loop_of(diagnosis, path);
    return loop && loop->entries >= thresholds.fewest_look_ups ? loop->trips : NAN;
}

static bool judge(const Diagnosis *diagnosis, const HotPath *path, const char *idiom,
                  Confidence *confidence G_GNUC_UNUSED) {
    return !idiom_text(idiom, "needs") || chain_at(diagnosis, path) >= thresholds.long_bucket;
}

static double seconds_in(const Run *run, const char *function) {
    double seconds = 0;
    FOR_EACH (const HotPath, path, run->hot_paths)
        seconds += path->where && text_matches(path->where->function, function) ? path->seconds : 0;
    return seconds;
}

/* A look-up hashes once, and with a fair hash compares about once. */
static bool compares_too_often(const Run *run, const HotPath *path) {
    if (!path->where || !path->caller || !text_matches(path->where->function, "\\b(__eq__|equals)$")) return false;
    static const char table[] = "(?i)^(set|dict|frozenset)\\.|Py(Set|Dict)_|Hash(Map|Set)|lookdict|dict_lookup";
    const bool outweighs_hashing = seconds_in(run, "\\b(__eq__|equals)$") >
                                   thresholds.comparing_over_hashing * seconds_in(run, "\\b(__hash__|hashCode)$");
    FOR_EACH (const Callee, function, path->through)
        if (text_matches(function->name, table)) return outweighs_hashing;
    /* A stripped interpreter may show no frame between the two, but only the calling line's own time in the table. */
    FOR_EACH (const HotPath, other, run->hot_paths)
        FOR_EACH (const Callee, function, other->callees)
            if (place_equal(other->where, path->caller) && text_matches(function->name, table) &&
                function->seconds > thresholds.table_part * other->seconds)
                return outweighs_hashing;
    return false;
}

/* Where chains are short, the loop that a replay finds is the one that makes the look-ups, and so it enters the walk's
 * function, or runs the lines above the walk, in most iterations. */
static bool walk_is_too_short_to_loop(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = traced_loop_of(diagnosis, path);
    const char *function = path->loop->where ? path->loop->where->function : NULL;
    if (!loop || !function) return false;
    FOR_EACH (const Site, site, loop->sites)
        if (site->per_iteration > 0.5 && site->where && g_strcmp0(site->where->function, function) == 0 &&
            site->where->line < path->loop->line - 1)
            return true;
    return loop->calls > 0.5 && g_strcmp0(loop->callee, function) == 0;
}

static bool walks_a_bucket(const Diagnosis *diagnosis, const HotPath *path) {
    const LoopShape shape = path->loop ? loop_shape(path) : (LoopShape){0};
    return shape.hashed && shape.small && (shape.seeks || shape.walks) &&
           !(chain_at(diagnosis, path) < thresholds.long_bucket) &&
           (chain_at(diagnosis, path) >= thresholds.long_bucket ||
            (!isnan(path->loop->growth.beside) && !walk_is_too_short_to_loop(diagnosis, path)));
}

static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &bad_hash_rule, judge);
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        const bool compares = compares_too_often(diagnosis->run, path);
        Attribution *attribution =
            compares || walks_a_bucket(diagnosis, path)
                ? attribute_path(diagnosis, &bad_hash_rule, path, path->seconds, CONFIDENCE_LIKELY)
                : NULL;
        if (attribution && compares) attribution->where = path->caller;
        FOR_EACH (const HotPath, other, diagnosis->run->hot_paths)
            if (attribution && compares && place_equal(other->where, path->caller))
                attribute_path(diagnosis, &bad_hash_rule, other, other->seconds, CONFIDENCE_LIKELY);
    }
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const double chain = chain_at(diagnosis, largest->path);
    if (largest->idiom) explain_idiom(diagnosis, largest, finding);
    if (chain >= thresholds.long_bucket)
        texts_add(finding->evidence, "A look-up passes some %s entries, where one or two would do.",
                  format_rounded(chain).text);
    else if (!largest->idiom)
        texts_add(finding->evidence, "Look-ups spend %s comparing one key after another.",
                  format_seconds(largest->seconds).text);
    if (!largest->idiom) advise_in_language(finding, "fix");
}

const Rule bad_hash_rule = {
    .cause = "bad-hash", .level = IS_NEEDED, .order = 2, .attribute_run = attribute_run, .explain = explain};
