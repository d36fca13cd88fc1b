/* What the user has named, which may be spelt like a term of the glossary: a program called false-sharing. */
#include "model/off_cpu.h"
#include "render/html/page.h"

#include <string.h>

static bool holds_name(const Schema *schema, const Field *field) {
    static const char *const always[] = {"command", "function", "module", "library", "file", "path",
                                         "stack",   "members",  "data",   "focus",   NULL};
    const bool is_users = schema == &side_schema || schema == &thread_use_schema || schema == &thread_time_schema ||
                          schema == &region_schema;
    return g_strv_contains(always, field->name) || (is_users && g_str_equal(field->name, "name"));
}

static void add_name(GHashTable *names, const char *name) {
    if (!name || !g_hash_table_add(names, g_strdup(name))) return;
    g_auto(GStrv) words = g_strsplit_set(name, " /", -1);
    for (char **word = words; *word; word++) g_hash_table_add(names, g_strdup(*word));
}

static void add_record(GHashTable *names, const Schema *schema, const void *record) {
    for (const Field *field = schema->fields; record && field->name; field++) {
        const void *member = (const char *)record + field->offset;
        if (field->kind == FIELD_TEXT && holds_name(schema, field)) add_name(names, *(char *const *)member);
        if (field->kind == FIELD_TEXTS && holds_name(schema, field))
            FOR_EACH (const char, name, *(GPtrArray *const *)member) add_name(names, name);
        if (field->kind == FIELD_RECORD) add_record(names, field->schema, member);
        if (field->kind == FIELD_OPTIONAL) add_record(names, field->schema, *(void *const *)member);
        if (field->kind == FIELD_LIST || field->kind == FIELD_MAP)
            FOR_EACH (const void, item, *(GPtrArray *const *)member) add_record(names, field->schema, item);
    }
}

GHashTable *names_in_run(const Run *run) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_record(names, &run_schema, run);
    return names;
}
