#include "model/finding.h"

#include "base/data.h"

#include <inttypes.h>

const char *const confidence_names[] = {"possible", "likely", "shown", NULL};

SCHEMA(place_schema, Place, FIELD(Place, function), FIELD(Place, file), MAYBE(Place, line), FIELD(Place, text),
       FIELD(Place, module), FIELD(Place, offset));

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
    static GKeyFile *causes;
    if (!causes) causes = data_key_file("causes.ini");
    g_autofree char *text = g_key_file_get_string(causes, cause, key, NULL);
    return g_intern_string(text);
}

const char *cause_title(const char *cause) {
    return cause_text(cause, "title");
}

const char *finding_title(const Finding *finding) {
    return finding->title ?: cause_title(finding->cause) ?: finding->cause;
}

char *place_label(const Place *place) {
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

bool place_equal(const Place *a, const Place *b) {
    g_autofree char *first = place_key(a), *second = place_key(b);
    return g_str_equal(first, second);
}
