/* What a diff found. */
#pragma once

#include "model/finding.h"
#include "model/source.h"

/* What two sides can be judged by. Recordings add their counter's name. */
#define BY_ELAPSED "elapsed time"
#define BY_CPU_TIME "CPU time"
#define BY_MEMORY "peak memory"
#define BY_INSTRUCTIONS "instructions"
#define BY_FIGURE "printed figure"

typedef struct {
    char *name, *value;
} Parameter;

typedef struct {
    char *name;     /* the file, the command, or what the user called it */
    double value;   /* of the comparison's measure; the median, where there are several */
    GArray *values; /* of each timed run, in order */
    int64_t outliers;
    double drift; /* from the first half of the runs to the second, as a fraction; 0 when it could be noise */
    /* The rest is for commands. */
    char *command;
    GPtrArray *parameters;                          /* Parameter, of a scan */
    double elapsed_s, user_s, kernel_s, peak_bytes; /* medians */
    int64_t failures;                               /* runs whose failure was to be ignored */
    int64_t reference;       /* the place in `commands` of the one that it is held against, which may be itself */
    double ratio, low, high; /* its cost over that one's, and the 95% interval */
} Side;

typedef enum { GROWTH_UNCLEAR, GROWTH_FLAT, GROWTH_POWER, GROWTH_EXPONENTIAL } GrowthLaw;

/* How a command's cost follows a parameter n: fixed + k * n^exponent, or fixed + k * 2^(exponent * n). */
typedef struct {
    char *command; /* as given, with {n} in it */
    char *parameter;
    GrowthLaw law;
    double exponent, low, high;
    double fixed;
    double first, last; /* the least and the greatest n */
    double ratio;       /* the cost at the last over that at the first */
} Growth;

typedef enum { GATE_NONE, GATE_PASSED, GATE_UNDECIDED, GATE_FAILED } Gate;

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
    char *measure;         /* one of BY_*, "cycles" or a recorded event; or NULL */
    Source source;         /* of the commands' values */
    bool higher_is_better; /* of a printed figure */
    double ratio;          /* b's time over a's */
    double low, high;      /* its 95% interval, where there were repeats */
    int64_t pairs;         /* of timed runs, when commands were compared */
    double limit;          /* how much slower b may be, as a fraction; or NAN */
    Gate gate;
    bool over_limit;              /* the gate failed */
    GPtrArray *commands;          /* Side: all that were timed, in order. Of more than two, a and b are the extremes. */
    GPtrArray *growth;            /* Growth */
    GPtrArray *factors;           /* Factor */
    GPtrArray *differences;       /* Difference, those that fit first */
    GPtrArray *functions, *lines; /* Shift, by what they add to the slower side */
    GPtrArray *groups;            /* Group, the largest first; empty in a diff of two */
} Comparison;

extern const Schema parameter_schema, growth_schema, side_schema, factor_schema, difference_schema, shift_schema,
    group_schema, comparison_schema;
extern const char *const bearing_names[];

static inline bool comparison_is_by(const Comparison *comparison, const char *measure) {
    return g_strcmp0(comparison->measure, measure) == 0;
}
