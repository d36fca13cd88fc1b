/* Files from the servers in DEBUGINFOD_URLS, which some distributions set for every user. After one failure, or five
 * seconds without progress, no server is asked again. */
#pragma once

#include "base/base.h"

/* The path of a build's "debuginfo" or "executable" in the client's cache, or NULL. The caller frees it. */
char *debuginfod_fetch(const char *build_id, const char *kind);

/* Who is told, before the first request and on giving up. */
void debuginfod_set_listener(void (*function)(const char *message));
