/* cpuwhy list: the events and metrics that can be asked for, and whether each works here. */
#pragma once

#include "model/run.h"

typedef struct {
    char *const *words; /* ended by NULL; if any, each is a kind, a pattern, or text in a name, a set or a meaning */
    const char *events; /* in place of the known ones: a list in the syntax of -e */
    const char *tables;
} ListRequest;

/* Below another machine's sysroot the kernel is not asked, and whatever has an encoding is said to work. */
Run *list_job(const ListRequest *request, GError **error);
