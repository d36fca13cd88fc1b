/* Records to JSON. */
#include "base/schema.h"

#include <inttypes.h>

static json_t *text_to_json(const char *text) {
    if (!text) return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* paths and symbols are bytes; JSON is not */
    return json_string(valid);
}

static json_t *integer_to_json(int64_t value, bool maybe) {
    return maybe && value == UNKNOWN ? json_null() : json_integer(CLAMP(value, -JSON_MAX_INTEGER, JSON_MAX_INTEGER));
}

static json_t *real_to_json(double value, bool exact) {
    if (!isfinite(value)) return json_null();
    if (value == trunc(value) && fabs(value) < 0x1p63) return json_integer((json_int_t)value);
    if (exact) return json_real(value);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", value), NULL));
}

static json_t *reals_to_json(const GArray *reals) {
    json_t *json = json_array();
    for (guint i = 0; i < reals->len; i++)
        json_array_append_new(json, real_to_json(g_array_index(reals, double, i), false));
    return json;
}

static json_t *list_to_json(const Field *field, const GPtrArray *list) {
    json_t *json = json_array();
    FOR_EACH (const void, item, list)
        json_array_append_new(json, field->schema ? schema_to_json(field->schema, item) : text_to_json(item));
    return json;
}

static json_t *map_to_json(const Schema *schema, const GPtrArray *list) {
    json_t *json = json_object();
    FOR_EACH (const void, item, list) {
        json_t *entry = schema_to_json(schema, item);
        json_object_set(json, json_string_value(json_object_get(entry, schema->fields->name)), entry);
        json_object_del(entry, schema->fields->name);
        json_decref(entry);
    }
    return json;
}

static json_t *field_to_json(const Field *field, const void *member) {
    switch (field->kind) {
    case FIELD_BOOL: return json_boolean(*(const bool *)member);
    case FIELD_INTEGER: return integer_to_json(*(const int64_t *)member, field->maybe);
    case FIELD_ADDRESS: return json_sprintf("0x%" PRIx64, *(const uint64_t *)member);
    case FIELD_REAL: return real_to_json(*(const double *)member, field->exact);
    case FIELD_TEXT: return text_to_json(*(char *const *)member);
    case FIELD_REALS: return reals_to_json(*(GArray *const *)member);
    case FIELD_CHOICE: return json_string(field->choices[*(const unsigned *)member]);
    case FIELD_RECORD: return schema_to_json(field->schema, member);
    case FIELD_OPTIONAL: return schema_to_json(field->schema, *(void *const *)member);
    case FIELD_TEXTS:
    case FIELD_LIST: return list_to_json(field, *(GPtrArray *const *)member);
    case FIELD_MAP: return map_to_json(field->schema, *(GPtrArray *const *)member);
    }
    g_assert_not_reached();
}

json_t *schema_to_json(const Schema *schema, const void *record) {
    if (!record) return json_null();
    json_t *json = json_object();
    for (const Field *field = schema->fields; field->name; field++)
        json_object_set_new(json, field->name, field_to_json(field, (const char *)record + field->offset));
    return json;
}
