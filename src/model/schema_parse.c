/* Text to JSON, for any file that a user can give. */
#include "model/schema.h"

/* Counted before parsing, because a value of two bytes takes a hundred in memory. An object takes twice that. */
static size_t count_values(const char *text, size_t length) {
    size_t count = 0;
    bool quoted = false;
    for (size_t at = 0; at < length && count <= JSON_MAX_VALUES; at++) {
        switch (text[at]) {
        case '"': quoted = !quoted; break;
        case '\\': at++; break;
        case ',':
        case '[':
        case '{':
        case '}': count += !quoted; break;
        default: break;
        }
    }
    return count;
}

json_t *json_from_text(const char *text, size_t length, GError **error) {
    if (count_values(text, length) > JSON_MAX_VALUES) {
        fail(error, "a document may have at most %d values", JSON_MAX_VALUES);
        return NULL;
    }
    json_error_t fault;
    json_t *json = json_loadb(text, length, 0, &fault);
    if (json) return json;
    const bool cut = json_error_code(&fault) == json_error_premature_end_of_input;
    fail(error, "damaged document: %s at line %d", cut ? "it is cut short" : fault.text, fault.line);
    return NULL;
}
