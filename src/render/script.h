/* A recording's samples, one by one, in the layout of `perf script`. */
#pragma once

#include "render/terminal.h"
#include "report/reader.h"

/* What -F asked for, as bits. */
typedef struct {
    unsigned only, added, removed;
} ScriptFields;

/* "comm,tid,ip" or "+pid,-period". */
bool script_fields_parse(const char *text, ScriptFields *fields, GError **error);

typedef struct {
    ScriptFields fields;
    bool header, nanoseconds, since_first, since_last, no_stacks, full_paths;
    bool inlines, no_inlines; /* with neither, they are shown in stacks that were unwound from a copy, as in perf */
    int most_frames;          /* 0 for all */
} ScriptStyle;

/* Walks the recording. Fails if a field was asked for that its samples lack. */
bool render_script(const Terminal *terminal, Recording *recording, const ScriptStyle *style, GPtrArray *warnings,
                   GError **error);
