/* JSON to records. An error gathers its path on the way out, as in ".findings[2].share should be a number". */
#include "base/schema.h"

typedef struct {
    int64_t fields; /* of the records so far */
    GError **error;
} Reading;

static bool read_record(const Schema *schema, json_t *json, void *record, Reading *reading);

static bool expect(bool holds, const char *what, Reading *reading) {
    return holds || fail(reading->error, " should be %s", what);
}

/* A script may have written 3 back as 3.0. */
static bool read_integer(json_t *json, int64_t *integer, Reading *reading) {
    const double number = json_number_value(json);
    if (!expect(json_is_number(json) && number == trunc(number), "a whole number", reading)) return false;
    if (!expect(fabs(number) <= JSON_MAX_INTEGER, "within 2^62 of zero", reading)) return false;
    *integer = json_is_integer(json) ? json_integer_value(json) : (int64_t)number;
    return true;
}

static bool read_address(json_t *json, uint64_t *address, Reading *reading) {
    const char *text = json_string_value(json);
    return expect(text && g_str_has_prefix(text, "0x") &&
                      g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, address, NULL),
                  "a hexadecimal address", reading);
}

static bool read_choice(const Field *field, json_t *json, unsigned *choice, Reading *reading) {
    for (*choice = 0; field->choices[*choice]; ++*choice)
        if (g_strcmp0(field->choices[*choice], json_string_value(json)) == 0) return true;
    g_autofree char *names = g_strjoinv(", ", (char **)field->choices);
    return fail(reading->error, " should be one of %s", names);
}

static bool read_element(const Field *field, json_t *json, void *member, Reading *reading) {
    if (field->kind == FIELD_LIST)
        return read_record(field->schema, json, schema_append(*(GPtrArray **)member, field->schema), reading);
    if (field->kind == FIELD_TEXTS) {
        if (!expect(json_is_string(json), "text", reading)) return false;
        g_ptr_array_add(*(GPtrArray **)member, g_strdup(json_string_value(json)));
        return true;
    }
    const double value = json_is_null(json) ? NAN : json_number_value(json);
    g_array_append_val(*(GArray **)member, value);
    return expect(json_is_number(json) || json_is_null(json), "a number", reading);
}

static bool read_array(const Field *field, json_t *json, void *member, Reading *reading) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (read_element(field, json_array_get(json, i), member, reading)) continue;
        g_prefix_error(reading->error, "[%zu]", i);
        return false;
    }
    return expect(json_is_array(json), "a list", reading);
}

static bool read_map(const Schema *schema, json_t *json, GPtrArray *list, Reading *reading) {
    const char *key;
    json_t *entry;
    json_object_foreach (json, key, entry) {
        json_object_set_new(entry, schema->fields->name, json_string(key));
        if (read_record(schema, entry, schema_append(list, schema), reading)) continue;
        g_prefix_error(reading->error, ".%s", key);
        return false;
    }
    return expect(json_is_object(json), "an object", reading);
}

static bool read_field(const Field *field, json_t *json, void *member, Reading *reading) {
    if (field->few && json_array_size(json) + json_object_size(json) > FEW_ENTRIES)
        return fail(reading->error, " may have at most %d entries", FEW_ENTRIES);
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        return expect(json_is_boolean(json), "true or false", reading);
    case FIELD_INTEGER: return read_integer(json, member, reading);
    case FIELD_REAL:
        *(double *)member = json_number_value(json);
        return expect(json_is_number(json), "a number", reading);
    case FIELD_TEXT:
        *(char **)member = g_strdup(json_string_value(json));
        return expect(json_is_string(json), "text", reading);
    case FIELD_ADDRESS: return read_address(json, member, reading);
    case FIELD_CHOICE: return read_choice(field, json, member, reading);
    case FIELD_RECORD: return read_record(field->schema, json, member, reading);
    case FIELD_OPTIONAL:
        return read_record(field->schema, json, *(void **)member = schema_create(field->schema), reading);
    case FIELD_MAP: return read_map(field->schema, json, *(GPtrArray **)member, reading);
    default: return read_array(field, json, member, reading);
    }
}

static bool read_record(const Schema *schema, json_t *json, void *record, Reading *reading) {
    if (!expect(json_is_object(json), "an object", reading)) return false;
    for (const Field *field = schema->fields; field->name; field++) {
        if (++reading->fields > JSON_MAX_VALUES)
            return fail(reading->error, " is past the %d values that a document may have", JSON_MAX_VALUES);
        json_t *value = json_object_get(json, field->name);
        const bool absent = !value || json_is_null(value);
        if (absent && field->required) return fail(reading->error, ".%s is missing", field->name);
        if (json_is_null(value) && field->kind == FIELD_REAL) G_STRUCT_MEMBER(double, record, field->offset) = NAN;
        if (absent || read_field(field, value, (char *)record + field->offset, reading)) continue;
        g_prefix_error(reading->error, ".%s", field->name);
        return false;
    }
    return true;
}

void *schema_from_json(const Schema *schema, json_t *json, GError **error) {
    void *record = schema_create(schema);
    if (read_record(schema, json, record, &(Reading){.error = error})) return record;
    schema_destroy(schema, record);
    return NULL;
}
