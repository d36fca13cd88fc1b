/* The key=value files of data/. There are no escapes, and no spaces around the "=". All that is returned lasts as long
 * as the process, unless it says otherwise.
 *
 * GKeyFile takes 0.3 ms over the files that `stat` needs, a twentieth of all `stat true`; this only cuts a copy up. */
#pragma once

#include <glib.h>

typedef struct {
    const char *section, *key, *value;
} DataEntry;

/* In order, and ended by an entry with no key. */
const DataEntry *entries_of_data(const char *name);

/* The names of those that have entries, in order. */
const GPtrArray *ini_sections(const char *name);

/* NULL when there is none. */
const char *ini_value(const char *name, const char *section, const char *key);

/* The value's parts between semicolons. The caller frees them. */
GStrv ini_list(const char *name, const char *section, const char *key);
