/* The files of data/, embedded at build time. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name; /* below data/ */
    const char *text;
} DataFile;

/* In order of name, and ended by an entry with none. */
extern const DataFile data_files[];

/* The named file must exist. */
const char *data_text(const char *name);
