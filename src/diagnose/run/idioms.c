#include "diagnose/run/idioms.h"

#include "base/ini.h"

#include <string.h>

const char *idiom_text(const char *idiom, const char *key) {
    return ini_value("idioms.ini", idiom, key);
}

/* `patterns` must last as long as the process. */
static const GPtrArray *compiled(const char *patterns) {
    static GHashTable *known;
    if (!known) known = g_hash_table_new(NULL, NULL);
    GPtrArray *specs = g_hash_table_lookup(known, patterns);
    if (specs) return specs;
    g_hash_table_insert(known, (void *)patterns, specs = g_ptr_array_new());
    g_auto(GStrv) words = g_strsplit(patterns ?: "", ";", -1);
    for (char **word = words; *word; word++) g_ptr_array_add(specs, g_pattern_spec_new(g_strstrip(*word)));
    return specs;
}

static const Callee *largest_match(const GPtrArray *functions, const char *patterns) {
    const GPtrArray *specs = compiled(patterns);
    FOR_EACH (const Callee, function, functions) {
        if (!specs->len || !g_utf8_validate(function->name, -1, NULL)) continue;
        const size_t length = strlen(function->name);
        FOR_EACH (GPatternSpec, spec, specs)
            if (g_pattern_spec_match(spec, length, function->name, NULL)) return function;
    }
    return NULL;
}

/* The user's own function may be the one that such a call runs for each element. */
static const Callee *call_of(const HotPath *path, const char *idiom) {
    const char *line = idiom_text(idiom, "line"), *text = path->where && path->where->text ? path->where->text : "";
    if (largest_match(path->callees, idiom_text(idiom, "unless")) || (line && !text_matches(text, line))) return NULL;
    const Callee *below = largest_match(path->callees, idiom_text(idiom, "calls")),
                 *above = largest_match(path->through, idiom_text(idiom, "through"));
    return above && (!below || above->seconds > below->seconds) ? above : below;
}

const char *idiom_of(const HotPath *path, const char *cause, double *seconds) {
    FOR_EACH (const char, name, ini_sections("idioms.ini")) {
        const Callee *call = g_strcmp0(idiom_text(name, "cause"), cause) == 0 ? call_of(path, name) : NULL;
        const char *least = call ? idiom_text(name, "least") : NULL;
        const double least_part = least ? g_ascii_strtod(least, NULL) : thresholds.idiom_part;
        if (!call || call->seconds < least_part * path->seconds) continue;
        *seconds = least || call->seconds > path->seconds / 2 ? path->seconds : call->seconds;
        return name;
    }
    return NULL;
}

/* Loading a module does all manner of things once. */
static bool is_loading(const HotPath *path) {
    return largest_match(path->callees, "*importlib*;Module._load;require;*ClassLoader.loadClass") && !path->loop;
}

void attribute_idioms(Diagnosis *diagnosis, const Rule *rule, IdiomJudge judge) {
    FOR_EACH (const HotPath, path, diagnosis->run->hot_paths) {
        double seconds;
        Confidence confidence = CONFIDENCE_LIKELY;
        const char *idiom = is_loading(path) ? NULL : idiom_of(path, rule->cause, &seconds);
        if (!idiom || (judge && !judge(diagnosis, path, idiom, &confidence))) continue;
        const Callee *call = call_of(path, idiom);
        const bool called_back = g_ptr_array_find(path->through, call, NULL) && path->caller;
        Attribution *attribution = attribute_path(diagnosis, rule, path, seconds, confidence);
        if (attribution) attribution->idiom = idiom;
        if (attribution && called_back) attribution->where = path->caller;
    }
}

void explain_idiom(const Diagnosis *diagnosis G_GNUC_UNUSED, const Attribution *largest, Finding *finding) {
    const Callee *call = call_of(largest->path, largest->idiom);
    texts_add(finding->evidence, "%s %s: %s of the line's %s is in %s.",
              largest->path->loop ? "Each time round the loop it" : "It", idiom_text(largest->idiom, "does"),
              format_seconds(call->seconds).text, format_seconds(largest->path->seconds).text, call->name);
    g_autofree char *key = g_strconcat("advice.", place_language(largest->where) ?: "", NULL);
    advise(finding, "%s", idiom_text(largest->idiom, key) ?: idiom_text(largest->idiom, "advice"));
}
