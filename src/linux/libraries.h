/* Shared libraries that are loaded on first need. */
#pragma once

#include "base/base.h"

bool is_linked_statically(void);

/* A handle for dlsym, or NULL. Always NULL in a static program: the library would bring a second C library with it,
 * which must be of the very version that was linked. */
void *library_load(const char *name);

/* In a static program, keeps the C library from loading any either: users and groups then come from /etc alone. */
void libraries_confine(void);
