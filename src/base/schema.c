/* The life of a record: defaults, copies and destruction. */
#include "base/schema.h"

static void record_init(const Schema *schema, void *record) {
    for (const Field *field = schema->fields; field->name; field++) {
        void *member = (char *)record + field->offset;
        switch (field->kind) {
        case FIELD_INTEGER: *(int64_t *)member = field->maybe ? UNKNOWN : 0; break;
        case FIELD_REAL: *(double *)member = field->maybe ? NAN : 0; break;
        case FIELD_TEXTS: *(GPtrArray **)member = g_ptr_array_new_with_free_func(g_free); break;
        case FIELD_REALS: *(GArray **)member = g_array_new(false, true, sizeof(double)); break;
        case FIELD_RECORD: record_init(field->schema, member); break;
        case FIELD_LIST:
        case FIELD_MAP: *(GPtrArray **)member = g_ptr_array_new_with_free_func(field->schema->destroy); break;
        default: break;
        }
    }
}

static void record_deinit(const Schema *schema, void *record) {
    for (const Field *field = schema->fields; field->name; field++) {
        void *member = (char *)record + field->offset;
        switch (field->kind) {
        case FIELD_TEXT: g_free(*(char **)member); break;
        case FIELD_REALS: g_array_unref(*(GArray **)member); break;
        case FIELD_RECORD: record_deinit(field->schema, member); break;
        case FIELD_OPTIONAL: schema_destroy(field->schema, *(void **)member); break;
        case FIELD_TEXTS:
        case FIELD_LIST:
        case FIELD_MAP: g_ptr_array_unref(*(GPtrArray **)member); break;
        default: break;
        }
    }
}

void *schema_create(const Schema *schema) {
    void *record = g_malloc0(schema->size);
    record_init(schema, record);
    return record;
}

void schema_destroy(const Schema *schema, void *record) {
    if (!record) return;
    record_deinit(schema, record);
    g_free(record);
}

void *schema_append(GPtrArray *list, const Schema *schema) {
    void *record = schema_create(schema);
    g_ptr_array_add(list, record);
    return record;
}

void *schema_copy(const Schema *schema, const void *record) {
    if (!record) return NULL;
    json_t *json = schema_to_json(schema, record);
    void *copy = schema_from_json(schema, json, NULL);
    json_decref(json);
    return copy;
}

void texts_add(GPtrArray *texts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
