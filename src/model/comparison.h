/* What a diff found. */
#pragma once

#include "model/finding.h"

typedef struct {
    char *name;     /* the file or the command */
    double value;   /* of the comparison's measure; the median, where there are several */
    GArray *values; /* of each timed run, in order */
    int64_t outliers;
    double drift; /* from the first half of the runs to the second, as a fraction; 0 when it could be noise */
} Side;

/* The factors' ratios multiply out to the comparison's, and their shares add up to 1. */
typedef struct {
    char *name;
    char *unit;  /* of a and b: "s", "Hz", or NULL */
    double a, b; /* the figure that people know it by */
    double ratio;
    double share; /* of the gap; below 0 when it favours the slower side */
} Factor;

typedef enum { BEARING_FITS, BEARING_UNKNOWN, BEARING_RULED_OUT } Bearing;

/* A setting, a version or a count that is not the same on both sides, and whether it can account for the gap. */
typedef struct {
    char *name;
    char *a, *b;
    Bearing bearing;
    double share; /* the most of the gap that it could account for, or NAN */
    char *reason;
} Difference;

/* A function or a line whose time changed by more than sampling explains. */
typedef struct {
    Place *where;
    double a_s, b_s;
    double error_s;                          /* of the difference, at 95% */
    double a_events, b_events, error_events; /* in their place, between recordings of a counter; else NAN */
} Shift;

/* Of many Runs, some that behave alike. */
typedef struct {
    GPtrArray *members; /* their names */
    char *typical;      /* the member that stands for them */
    double value, least, most;
    double ratio;           /* against the first group */
    GPtrArray *findings;    /* why the slower of this group and the first is slower */
    GPtrArray *differences; /* that set its members (b) apart from the first group's (a) */
} Group;

typedef struct {
    Side a, b;
    char *measure;         /* "elapsed time", "CPU time", "cycles", "printed figure" or a recorded event; or NULL */
    bool higher_is_better; /* of a printed figure */
    double ratio;          /* b's time over a's */
    double low, high;      /* its 95% interval, where there were repeats */
    int64_t pairs;         /* of timed runs, when commands were compared */
    double limit;          /* how much slower b may be, as a fraction; or NAN */
    bool over_limit;
    GPtrArray *factors;           /* Factor */
    GPtrArray *differences;       /* Difference, those that fit first */
    GPtrArray *functions, *lines; /* Shift, by what they add to the slower side */
    GPtrArray *groups;            /* Group, the largest first; empty in a diff of two */
} Comparison;

extern const Schema side_schema, factor_schema, difference_schema, shift_schema, group_schema, comparison_schema;
extern const char *const bearing_names[];
