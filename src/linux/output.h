/* A file that is written as the program runs. What it replaces stays untouched until it is committed. */
#pragma once

#include "base/base.h"

typedef struct {
    int descriptor;
    bool in_place;     /* a pipe, a device or standard output, where nothing is replaced and there is no going back */
    bool takes_stdout; /* so the program's own output must go elsewhere */
    char *path;        /* for messages */
    char *target;      /* the same, through any symbolic link */
    char *draft;       /* its name until it is committed, and then NULL */
    char *kept;        /* where the file that it replaced now is, or NULL */
} Output;

/* "-" is standard output. Creates nothing, and must be closed even if it fails. */
bool output_open(Output *output, const char *path, GError **error);

/* Creates the draft, for its owner alone. Call it once signals no longer end cpuwhy. */
bool output_begin(Output *output, GError **error);

/* Gives the file its name, and one that had it before that name with ".old". On failure it keeps the draft's. */
bool output_commit(Output *output, GError **error);

/* A file that was never committed is removed. */
void output_close(Output *output);
