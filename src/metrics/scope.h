/* The counts that may meet in one formula: those of one core type at one privilege level, and those that belong to no
 * core. */
#pragma once

#include "model/counts.h"

typedef struct {
    const char *core_type, *privilege; /* as a Spelling's */
    GHashTable *counts;                /* key, or key:privilege for any level -> GPtrArray of the Counts with a value */
    double weight;                     /* how much of the run it saw */
} Scope;

/* At least one scope; the widest privilege level first, and within it the core type that ran the longest. */
GPtrArray *scopes_of(const GPtrArray *counts);

/* The event's count in `group`, or else the one with the best coverage; NULL when there is none. */
const Count *scope_find(const Scope *scope, const char *event, int64_t group);

/* The group that holds the most of these events, or UNKNOWN. */
int64_t scope_best_group(const Scope *scope, const GPtrArray *events);
