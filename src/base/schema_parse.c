/* Text to JSON, for any file that a user can give. */
#include "base/schema.h"

/* Checked before parsing, because a value of two bytes takes a hundred in memory. An object takes twice that. */
static bool is_within_limits(const char *text, size_t length, GError **error) {
    size_t values = 0;
    const char *quote = NULL;
    for (const char *at = text; at < text + length && values <= JSON_MAX_VALUES; at++) {
        if (*at == '"') {
            if (quote && at - quote > JSON_MAX_TEXT_BYTES + 1) return fail(error, "a text may have at most 1 MiB");
            quote = quote ? NULL : at;
        } else if (quote) {
            at += *at == '\\' && at + 1 < text + length;
        } else {
            values += *at == ',' || *at == '[' || *at == '{' || *at == '}';
        }
    }
    return values <= JSON_MAX_VALUES || fail(error, "a document may have at most %d values", JSON_MAX_VALUES);
}

json_t *json_from_text(const char *text, size_t length, GError **error) {
    if (!is_within_limits(text, length, error)) return NULL;
    json_error_t fault;
    json_t *json = json_loadb(text, length, 0, &fault);
    if (json) return json;
    const bool cut = json_error_code(&fault) == json_error_premature_end_of_input;
    fail(error, "damaged document: %s at line %d", cut ? "it is cut short" : fault.text, fault.line);
    return NULL;
}
