/* What a Python function is called in a report, which file holds it, and whether it is the user's. */
#pragma once

#include "symbols/symbols.h"

typedef struct PythonNames PythonNames;

PythonNames *python_names_create(pid_t pid);
void python_names_destroy(PythonNames *names);

/* As a code object gives them. */
typedef struct {
    const char *file, *name;
    bool is_qualified;
    int first_line;
    bool is_outermost; /* on its thread's stack */
} CodeNames;

/* The user's functions keep their names, and a library's get their module's before them: urllib.parse.urljoin. The
 * frame has no line, and its text is interned. */
SourceFrame python_names_frame(PythonNames *names, const CodeNames *code);
