#include "model/run_secrets.h"

#include "base/secrets.h"

static void mask_line(char **line) {
    g_autofree char *original = *line;
    *line = secrets_masked(original);
}

static bool holds_command(const Schema *schema, const Field *field) {
    static const char *const names[] = {"command", "environment", "recorder", NULL};
    return g_strv_contains(names, field->name) ||
           ((schema == &side_schema || schema == &series_schema) && g_str_equal(field->name, "name"));
}

static void mask_record(const Schema *schema, void *record) {
    for (const Field *field = schema->fields; record && field->name; field++) {
        void *member = (char *)record + field->offset;
        if (field->kind == FIELD_TEXT && holds_command(schema, field)) mask_line(member);
        if (field->kind == FIELD_TEXTS && holds_command(schema, field)) secrets_mask_words(*(GPtrArray **)member);
        if (field->kind == FIELD_RECORD) mask_record(field->schema, member);
        if (field->kind == FIELD_OPTIONAL) mask_record(field->schema, *(void **)member);
        if (field->kind == FIELD_LIST || field->kind == FIELD_MAP)
            FOR_EACH (void, item, *(GPtrArray **)member) mask_record(field->schema, item);
    }
}

void run_mask_secrets(Run *run) {
    mask_record(&run_schema, run);
    mask_line(&run->try_problem);
    for (guint i = 0; i < run->warnings->len; i++) mask_line((char **)&run->warnings->pdata[i]);
}
