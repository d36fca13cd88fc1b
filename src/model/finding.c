#include "model/finding.h"

#include "base/ini.h"

#include <inttypes.h>

const char *const confidence_names[] = {"possible", "likely", "shown", NULL};

SCHEMA(place_schema, Place, FIELD(Place, function), FIELD(Place, file), MAYBE(Place, line), FIELD(Place, text),
       FIELD(Place, module), FIELD(Place, offset), FIELD(Place, foreign));

SCHEMA(contribution_schema, Contribution, FIELD(Contribution, share), OPTIONAL(Contribution, where, place_schema));

SCHEMA(finding_schema, Finding, REQUIRED(Finding, cause), FIELD(Finding, title), MAYBE(Finding, share),
       CHOICE(Finding, source, source_names), CHOICE(Finding, confidence, confidence_names),
       OPTIONAL(Finding, where, place_schema), FIELD(Finding, evidence), FIELD(Finding, advice), FIELD(Finding, settle),
       MAYBE(Finding, gain_low), MAYBE(Finding, gain_high), FIELD(Finding, tried),
       LIST(Finding, places, contribution_schema));

Finding *finding_add(GPtrArray *findings, const char *cause, double share, Confidence confidence) {
    Finding *finding = schema_append(findings, &finding_schema);
    finding->cause = g_strdup(cause);
    finding->share = share;
    finding->source = SOURCE_ESTIMATED;
    finding->confidence = confidence;
    return finding;
}

Finding *finding_find(const GPtrArray *findings, const char *cause) {
    FOR_EACH (Finding, finding, findings)
        if (g_str_equal(finding->cause, cause)) return finding;
    return NULL;
}

const char *cause_text(const char *cause, const char *key) {
    return g_intern_string(ini_value("causes.ini", cause, key));
}

const char *cause_title(const char *cause) {
    return cause_text(cause, "title");
}

bool cause_is(const char *cause, const char *kind) {
    g_auto(GStrv) kinds = g_strsplit(cause_text(cause, "kind_of") ?: "", " ", -1);
    return g_str_equal(cause, kind) || g_strv_contains((const char *const *)kinds, kind);
}

const char *finding_title(const Finding *finding) {
    return finding->title ?: cause_title(finding->cause) ?: finding->cause;
}

char *place_label(const Place *place) {
    if (place->function && !place->file && !place->module) return g_strdup(place->function);
    g_autofree char *name = g_path_get_basename(place->file ?: place->module ?: "[unknown]");
    if (place->file) return g_strdup_printf("%s  %s:%" PRId64, place->function ?: "?", name, place->line);
    if (place->function) return g_strdup_printf("%s  %s+0x%" PRIx64, place->function, name, place->offset);
    return g_strdup_printf("%s+0x%" PRIx64, name, place->offset);
}

char *place_key(const Place *place) {
    if (!place) return g_strdup("");
    if (place->file) return g_strdup_printf("%s:%" PRId64, place->file, place->line);
    if (place->function) return g_strdup_printf("%s %s", place->module ?: "", place->function);
    return g_strdup_printf("%s+%" PRIx64, place->module ?: "", place->offset);
}

bool place_is_installed(const Place *place) {
    static const char *const patterns[] = {"/usr/*",       "/bin/*", "/sbin/*",       "/lib*/*",       "/snap/*",
                                           "/nix/store/*", "/opt/*", "*conda*/lib/*", "*conda*/bin/*", "[*]"};
    if (place->file) return place->foreign;
    for (size_t i = 0; place->module && i < G_N_ELEMENTS(patterns); i++)
        if (g_pattern_match_simple(patterns[i], place->module)) return !g_str_has_prefix(place->module, "/usr/src/");
    return !place->module;
}

const char *place_language(const Place *place) {
    static const char *const languages[][2] = {{"[python]", "Python"},
                                               {"[javascript]", "JavaScript"},
                                               {"[java]", "Java"},
                                               {"[bash]", "shell"},
                                               {".go", "Go"},
                                               {".rs", "Rust"},
                                               {".cpp", "C++"},
                                               {".cc", "C++"},
                                               {".cxx", "C++"},
                                               {".hpp", "C++"},
                                               {".hh", "C++"},
                                               {".C", "C++"},
                                               {".c", "C"},
                                               {".h", "C"}};
    for (size_t i = 0; place && place->file && i < G_N_ELEMENTS(languages); i++)
        if (g_strcmp0(place->module, languages[i][0]) == 0 || g_str_has_suffix(place->file, languages[i][0]))
            return languages[i][1];
    return NULL;
}

bool place_equal(const Place *a, const Place *b) {
    g_autofree char *first = place_key(a), *second = place_key(b);
    return g_str_equal(first, second);
}
