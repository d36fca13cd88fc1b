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

/* How much larger each is at the end of some code's time than at the start; NAN where no steady change shows. See
 * profile/growth.h. */
typedef struct {
    double scan;   /* the range that it goes over */
    double pace;   /* the rate at which a count of items moves */
    double beside; /* the rate at which the code around it runs */
} Trends;

/* A loop in the user's source. */
typedef struct {
    Place *where; /* the line in it that the path is, or is called from */
    int64_t line; /* its first, which is `header` */
    char *header, *body;
    Place *outer_where; /* the same in the next caller that is in a loop, or NULL */
    GPtrArray *outer;   /* the headers of the loops around it, in its function and its callers */
    Trends growth;      /* of all its lines */
} SourceLoop;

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
    GPtrArray *through;  /* Callee: the same for those between it and its caller */

    /* Only the largest paths have these. */
    SourceLoop *loop;       /* the innermost, or NULL */
    Place *root;            /* the outermost of the user's lines, or NULL */
    GPtrArray *definitions; /* the lines that give values to the names on its line */
    Trends growth;
    char *same_call; /* a call that leads here, which a loop over items makes with the same arguments each time */
    Place *same_call_at;
    bool same_result; /* and all that it reads is set up once, so it may also be in a function that such a loop calls */

    double alone_s; /* while no other thread worked */
    double twin_s;  /* while another ran the same code */
    bool on_worker; /* mostly on a thread that was started for it */
} HotPath;

/* One process, or all the like ones. */
typedef struct {
    char *command; /* a single one has its most telling argument too: "cc1 lvm.c" */
    int64_t count;
    double cpu_s, elapsed_s; /* each added up */
    double pipe_s;           /* blocked on pipes */
    bool executed;           /* as opposed to merely forked, as a service's workers are */
} ProcessUse;

extern const Schema callee_schema, source_loop_schema, hot_path_schema, process_use_schema;

/* The time of the callees whose names match a pattern of g_pattern_match_simple, or that of the largest if several do:
 * they may be one another's callers. */
double hot_path_seconds_in(const HotPath *path, const char *pattern);

bool hot_paths_share_loop(const HotPath *a, const HotPath *b);
