#include "base/ini.h"

#include "base/data.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    GArray *entries;
    GPtrArray *sections;
    GHashTable *starts; /* section -> the place of its first entry */
} IniFile;

static void add_entry(IniFile *file, DataEntry entry) {
    if (!file->sections->len || file->sections->pdata[file->sections->len - 1] != entry.section) {
        g_ptr_array_add(file->sections, (char *)entry.section);
        g_hash_table_insert(file->starts, (char *)entry.section, GUINT_TO_POINTER(file->entries->len));
    }
    g_array_append_val(file->entries, entry);
}

static IniFile *split(char *text) {
    IniFile file = {g_array_new(true, true, sizeof(DataEntry)), g_ptr_array_new(),
                    g_hash_table_new(g_str_hash, g_str_equal)};
    const char *section = "";
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == '[') section = strsep(&line, "]") + 1;
        if (*line == '#' || !strchr(line, '=')) continue;
        const char *key = strsep(&line, "=");
        add_entry(&file, (DataEntry){section, key, line});
    }
    return g_memdup2(&file, sizeof file);
}

static const IniFile *file_named(const char *name) {
    static GHashTable *files;
    if (!files) files = g_hash_table_new(g_str_hash, g_str_equal);
    IniFile *file = g_hash_table_lookup(files, name);
    if (!file) g_hash_table_insert(files, g_strdup(name), file = split(g_strdup(data_text(name))));
    return file;
}

const DataEntry *entries_of_data(const char *name) {
    return (const DataEntry *)file_named(name)->entries->data;
}

const GPtrArray *ini_sections(const char *name) {
    return file_named(name)->sections;
}

const char *ini_value(const char *name, const char *section, const char *key) {
    void *own, *start;
    if (!g_hash_table_lookup_extended(file_named(name)->starts, section, &own, &start)) return NULL;
    for (const DataEntry *entry = entries_of_data(name) + GPOINTER_TO_UINT(start); entry->section == own; entry++)
        if (g_str_equal(entry->key, key)) return entry->value;
    return NULL;
}

GStrv ini_list(const char *name, const char *section, const char *key) {
    return g_strsplit(ini_value(name, section, key) ?: "", ";", -1);
}
