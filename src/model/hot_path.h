/* Where the time goes: all of it, on and off the CPU, shared out over the user's own lines; and over the commands of a
 * build, a script or a pipeline. */
#pragma once

#include "model/profile.h"

/* A function that is not the user's, with the time in and below it when it was called from one path's line. */
typedef struct {
    char *name;
    double seconds;
    double own_s; /* as the innermost that has a name */
} Callee;

typedef struct {
    double share; /* of the time that is judged; set by diagnosis */
    double seconds;
    double kernel_s, waiting_s, brief_s; /* parts of that */
    Place *where;  /* the user's line; without one, the program's own function, or the command; NULL if none is known */
    Place *caller; /* the user's line that mostly leads there, or NULL */
    char *under;   /* the outermost call that is not the user's, if most of the time is below one; or NULL */
    char *command; /* the name of the process that had most of the time */
    char *call, *target; /* the system call that took most of the time, and what it was on; each may be NULL */
    char *state;         /* what most of the time was spent waiting for, as an ActivityKind's name; or NULL */
    GPtrArray *callees;  /* Callee, largest first */
} HotPath;

/* One process, or all the like ones. */
typedef struct {
    char *command; /* a single one has its most telling argument too: "cc1 lvm.c" */
    int64_t count;
    double cpu_s, elapsed_s; /* each added up */
    double pipe_s;           /* blocked on pipes */
    bool executed;           /* as opposed to merely forked, as a service's workers are */
} ProcessUse;

extern const Schema callee_schema, hot_path_schema, process_use_schema;

/* The time of the callees whose names match a pattern of g_pattern_match_simple, or that of the largest if several do:
 * they may be one another's callers. */
double hot_path_seconds_in(const HotPath *path, const char *pattern);
