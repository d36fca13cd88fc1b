/* A recording's samples as a StackTable, with the names that `report` gives. */
#pragma once

#include "report/reader.h"
#include "report/stack_table.h"

typedef struct {
    const char *event; /* NULL for the one that stands for CPU time, and the waits */
    bool inlines;      /* an inlined function is a frame of its own */
    bool no_lines;     /* a function is one frame, whatever the line */
} StackChoices;

/* Walks the recording. NULL if it has no such samples. */
StackTable *recorded_stacks(Recording *recording, const StackChoices *choices, GError **error);
