/* The work for each item grows with the data: a search, a shift, a rescan or a copy of everything so far. */
#include "diagnose/run/idioms.h"
#include "diagnose/run/loop_shape.h"

extern const Rule quadratic_rule;

/* s = s + x, s += x, a = [...a, x], rest = rest[1:] */
#define REBUILDS_ITSELF                                                                      \
    "\\w \\+= |\\b([\\w.]+) = (?:\\1(?: \\+|\\[\\w+:\\]|\\.(?:concat|slice|substr\\w*)\\()|" \
    ".*(?:\\.\\.\\.|\\*\\*?|(?:append|concat\\w*|stack|copyOf)\\([\\[(]?)\\1\\b)|"           \
    "\\((\\w+),[^()]*\\) *=>.*(?:\\.\\.\\.\\2\\b|\\2\\.concat)"

/* A function returns its argument with one more item, and its caller's loop passes that back to it. */
#define RETURNS_MORE "^return (?:[\\[{(] ?(?:\\.\\.\\.|\\*\\*?)\\w+,|\\w+ \\+ [\\[(]|\\w+\\.concat\\()"
#define FEEDS_BACK "\\breduce\\(|\\b(\\w+) = [\\w.]+\\(\\1\\b"

static bool rebuilds_itself(const HotPath *path) {
    const SourceLoop *loop = path->loop;
    return loop && (text_matches(path->where->text, REBUILDS_ITSELF) ||
                    (loop->where && text_matches(path->where->text, RETURNS_MORE) &&
                     text_matches(loop->where->text, FEEDS_BACK)));
}

static int signs_of(const Trends *growth) {
    const int scan = isnan(growth->scan) ? 0
                     : growth->scan > 1  ? 1
                                         : -1,
              pace = isnan(growth->pace) ? 0
                     : growth->pace < 1  ? 1
                                         : -1,
              beside = isnan(growth->beside) ? 0
                       : growth->beside < 1  ? 1
                                             : -1;
    return abs(scan + pace + beside);
}

/* Items also get quicker as caches and compiled code warm up, so alone that needs a range that can shrink. */
static bool only_quickens(const Trends *growth) {
    return isnan(growth->scan) && (growth->pace > 1 || growth->beside > 1);
}

static bool judge_idiom(const Diagnosis *diagnosis G_GNUC_UNUSED, const HotPath *path, const char *idiom,
                        Confidence *confidence) {
    const char *needs = idiom_text(idiom, "needs");
    const bool has_source = path->where && path->where->text && !path->where->foreign;
    const bool grows = signs_of(&path->growth) >= (has_source && path->loop && !only_quickens(&path->growth) ? 1 : 2);
    if (g_strcmp0(needs, "growth") == 0) return has_source && (grows || rebuilds_itself(path));
    if (!grows && !path->loop) *confidence = CONFIDENCE_POSSIBLE;
    return has_source || idiom_text(idiom, "advice.");
}

/* A trace may have no site on this line of the loop, and one on another. */
static const Loop *trace_of(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = traced_loop_of(diagnosis, path);
    FOR_EACH (const HotPath, other, diagnosis->run->hot_paths)
        if (!loop && hot_paths_share_loop(other, path)) loop = traced_loop_of(diagnosis, other);
    return loop;
}

static double trips_at(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = trace_of(diagnosis, path);
    return loop ? loop->trips : NAN;
}

/* A scan for a key reads elements in a row, or stops at the match. This loop looks each of its elements up instead. */
static bool indexes_a_table(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = trace_of(diagnosis, path);
    return loop && !loop->searches && loop->scattered > loop->sequential && loop->branches < 2;
}

static bool judge_loop(const Diagnosis *diagnosis, const HotPath *path, Confidence *confidence) {
    const LoopShape shape = loop_shape(path);
    const int signs = signs_of(&path->loop->growth);
    const bool within_scan = signs >= 2 && !isnan(path->loop->growth.scan) && path->loop->outer->len >= 2;
    if (!shape.small || shape.listed || !(path->loop->outer->len || signs) ||
        (trips_at(diagnosis, path) < thresholds.long_scan && !within_scan))
        return false;
    if (shape.hashed && (shape.seeks || shape.walks)) return false; /* a bucket's chain is the hash's doing */
    *confidence = CONFIDENCE_LIKELY;
    if (signs >= 2 || (signs && (shape.shifts || shape.triangular ||
                                 (!only_quickens(&path->loop->growth) && (shape.seeks || shape.walks)))))
        return true;
    *confidence = CONFIDENCE_POSSIBLE;
    return (shape.whole && shape.seeks && !indexes_a_table(diagnosis, path)) ||
           (shape.triangular + shape.orders + shape.shifts >= 2);
}

/* A mere suspicion gives way to what the compiler's own record shows. */
static bool is_unoptimised(const Profile *profile) {
    FOR_EACH (const ModuleUse, module, profile->modules)
        if (module->unoptimised_s > profile->own_s / 2) return true;
    return false;
}

static bool is_hand_written(const HotPath *path) {
    return path->loop && path->kernel_s + path->waiting_s < path->seconds / 2 &&
           (!path->under ||
            text_matches(path->under, "(?i)(dict|set)\\.__contains__|cmp|compar|equal|__eq__|operator "
                                      "?[=!<]|IC|\\.get$|getitem|next|iter|__[lg]t__|GetItem|GetAttr|cond_|expand"));
}

/* Arithmetic whose loop runs longer for later items, as in a fractal, goes over no data. */
static bool reads_nothing(const Diagnosis *diagnosis, const HotPath *path) {
    const Loop *loop = trace_of(diagnosis, path);
    return loop && loop->sequential + loop->scattered < 0.5 && loop->seconds > path->seconds;
}

/* The growth is in what the line calls, and not in a loop around it. */
static bool is_growing_call(const Diagnosis *diagnosis, const HotPath *path) {
    return !is_hand_written(path) && signs_of(&path->growth) >= 2 && !isnan(path->growth.beside) &&
           !reads_nothing(diagnosis, path);
}

static void attribute_run(Diagnosis *diagnosis) {
    const GPtrArray *paths = diagnosis->run->hot_paths;
    attribute_idioms(diagnosis, &quadratic_rule, judge_idiom);
    FOR_EACH (const HotPath, path, paths) {
        Confidence confidence = CONFIDENCE_LIKELY;
        if (is_owned(diagnosis, path->where) || !path->loop) continue;
        if (is_growing_call(diagnosis, path))
            attribute_path(diagnosis, &quadratic_rule, path, path->seconds, confidence);
        if (!is_hand_written(path) || !judge_loop(diagnosis, path, &confidence)) continue;
        if (confidence == CONFIDENCE_POSSIBLE && is_unoptimised(diagnosis->profile)) continue;
        FOR_EACH (const HotPath, other, paths)
            if (hot_paths_share_loop(other, path))
                attribute_path(diagnosis, &quadratic_rule, other, other->seconds, confidence);
    }
}

static void describe_growth(const Trends *growth, Finding *finding) {
    const double rate = isnan(growth->pace) ? growth->beside : growth->pace;
    if (!signs_of(growth)) return;
    if (!isnan(growth->scan))
        texts_add(finding->evidence,
                  "What it goes over is %.1f times as %s in the last quarter of its time as in the first.",
                  fmax(growth->scan, 1 / growth->scan), growth->scan > 1 ? "long" : "short");
    if (!isnan(rate))
        texts_add(finding->evidence, "Items get %.1f times as %s as the run goes on.", fmax(rate, 1 / rate),
                  rate < 1 ? "slow" : "quick");
}

static void explain_loop(const Diagnosis *diagnosis, const HotPath *path, Finding *finding) {
    const bool in_loop = !is_growing_call(diagnosis, path);
    const LoopShape shape = in_loop ? loop_shape(path) : (LoopShape){0};
    const char *key = shape.seeks    ? "seeks"
                      : shape.walks  ? "walks"
                      : shape.orders ? "orders"
                      : shape.shifts ? "shifts"
                                     : "rescans";
    const double trips = trips_at(diagnosis, path);
    if (in_loop)
        texts_add(finding->evidence, "For each item, the loop at line %d goes over the data again%s.",
                  (int)path->loop->line,
                  shape.seeks   ? " to find a match"
                  : shape.walks ? " link by link"
                                : "");
    else
        texts_add(finding->evidence, "For each item, %s goes over the data again.", path->under ?: "the line");
    if (in_loop && trips >= thresholds.long_scan)
        texts_add(finding->evidence, "It takes some %s steps each time.", format_rounded(trips).text);
    advise_in_language(finding, key);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const HotPath *path = largest->path;
    if (largest->idiom)
        explain_idiom(diagnosis, largest, finding);
    else
        explain_loop(diagnosis, path, finding);
    describe_growth(largest->idiom || is_growing_call(diagnosis, path) ? &path->growth : &path->loop->growth, finding);
    name_settling_test(largest, finding, "give it twice the input: this line's time will be four times as long.");
}

const Rule quadratic_rule = {
    .cause = "quadratic", .level = IS_NEEDED, .order = 3, .attribute_run = attribute_run, .explain = explain};
