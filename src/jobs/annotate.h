/* One function of a recording or of a saved Run, instruction by instruction. */
#pragma once

#include "model/run.h"

typedef struct {
    const char *input;    /* "-" is a recording on standard input */
    const char *function; /* NULL for the hottest */
    const char *event;    /* of a recording; NULL for its main one */
    bool att;
} AnnotateRequest;

/* A Run with an annotation, or NULL. */
Run *annotate(const AnnotateRequest *request, GError **error);
