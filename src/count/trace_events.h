/* Events at a place in the code: tracepoints, probes on functions, and watched addresses. */
#pragma once

#include "count/event.h"

/* Whether the name is uprobe:FILE:FUNCTION, uretprobe:FILE:FUNCTION, kprobe:FUNCTION, kretprobe:FUNCTION or
 * mem:ADDRESS[/BYTES][:rwx]. */
bool is_probe(const char *name);
bool probe_encode(Pmus *pmus, const char *name, Event *event, GError **error);

/* Appends the tracepoints that match SYSTEM:NAME, which may have wildcards. Where tracefs cannot be read, that is one
 * event which says so. */
void tracepoints_find(const char *pattern, GPtrArray *events);

/* The directory of tracepoints, or NULL with errno set. */
const char *tracepoint_directory(void);
