#include "metrics/entries.h"

#include "base/data.h"

#include <stdbool.h>
#include <string.h>

static DataEntry *split(char *text) {
    GArray *entries = g_array_new(true, true, sizeof(DataEntry));
    const char *section = "";
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == '[') section = strsep(&line, "]") + 1;
        if (*line == '#' || !strchr(line, '=')) continue;
        const char *key = strsep(&line, "=");
        g_array_append_vals(entries, &(DataEntry){section, key, line}, 1);
    }
    return (DataEntry *)g_array_free(entries, false);
}

const DataEntry *entries_of_data(const char *name) {
    static GHashTable *files;
    if (!files) files = g_hash_table_new(g_str_hash, g_str_equal);
    DataEntry *entries = g_hash_table_lookup(files, name);
    if (!entries) g_hash_table_insert(files, g_strdup(name), entries = split(g_strdup(data_text(name))));
    return entries;
}
