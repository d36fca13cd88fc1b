/* The key=value lines of a file in data/, in order. GKeyFile would add a tenth to the time that `stat true` takes. */
#pragma once

typedef struct {
    const char *section, *key, *value;
} DataEntry;

/* Ended by an entry with no key. They last as long as the process. */
const DataEntry *entries_of_data(const char *name);
