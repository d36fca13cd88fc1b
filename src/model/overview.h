/* A recording's samples, added up as `report` was asked to. */
#pragma once

#include "model/call_tree.h"
#include "model/source.h"

/* What samples can be told apart by. */
typedef enum { BY_FUNCTION, BY_LINE, BY_LIBRARY, BY_COMMAND, BY_PROCESS, BY_THREAD, BY_CPU, BY_COUNT } OverviewKey;

extern const char *const overview_key_names[];

/* What the keys do not settle is NULL or UNKNOWN. */
typedef struct {
    char *function;
    char *file;
    int64_t line;
    char *text; /* of the line, for the first rows */
    char *library;
    char *command;
    int64_t process, thread, cpu;
    int64_t samples, period; /* in the code itself */
    int64_t children_period; /* in and below it; UNKNOWN without stacks */
} OverviewRow;

typedef struct {
    char *event;
    int64_t samples, period;
    bool period_is_ns;
    int64_t row_count; /* of which `rows` has the first */
    GPtrArray *rows;   /* OverviewRow, the largest first */
} OverviewTable;

typedef struct {
    char *name;
    char *attributes; /* "type: 1, config: 0x1, ..." */
} EventDescription;

typedef struct Overview {
    char *file;
    char *host, *kernel, *arch, *cpu; /* of the recording machine; NULL where the file does not say */
    GPtrArray *recorder;              /* the words of the command that recorded it */
    GPtrArray *events;                /* EventDescription */
    bool lists_events;                /* that is all that was asked for */
    double first_s, last_s;           /* the samples' span, on the recording's clock */

    char *main_event;         /* that the Run's profile and call trees are of; NULL when there are no samples */
    double main_period;       /* with that of the same event on a hybrid CPU's other cores */
    double filtered_period;   /* that a filter left out, and that shares are still of */
    double effective_samples; /* as many of equal period would be as good */
    double unnamed_share;     /* of that period, in code without a name */
    Source seconds_source; /* of the profile's: `sampled` by a timer, `estimated` from a counter's rate of sampling */
    bool has_seconds, has_stacks, has_kernel;
    bool has_waits;    /* the profile is of time off the CPU too */
    bool is_whole_run; /* and of a command from its start to its own end */

    GPtrArray *keys; /* from overview_key_names */
    bool children_first;
    double least_share; /* of a row that is to be shown; NAN leaves it to the renderer */
    GPtrArray *tables;  /* OverviewTable */
    bool shows_tree;
    bool fractal;                /* a tree's shares are each of the node above */
    CallTree *callers, *callees; /* rooted at the function that was asked about; or NULL */
    GPtrArray *notes;            /* the Run's warnings that a fresh diagnosis could not make again */
} Overview;

extern const Schema overview_row_schema, overview_table_schema, event_description_schema, overview_schema;
