/* The cells of a table as people write them: "1.2 M (+3%)", "0m2.95s", "Runtime (RDTSC) [s]". */
#pragma once

#include "formats/perf_stat/row.h"

typedef enum { UNIT_NONE, UNIT_MULTIPLE, UNIT_TIME, UNIT_FREQUENCY, UNIT_PERCENT, UNIT_OTHER } UnitKind;

typedef struct {
    UnitKind kind;
    double scale; /* to single events, seconds, GHz or a fraction */
} Unit;

typedef struct {
    Numeral numeral; /* not valid where the text does not start with a number */
    Unit unit;       /* UNIT_OTHER for what is no amount: a change such as +3%, a ratio such as 2x, a rate */
    double spread;   /* as a Row's */
} Quantity;

Quantity quantity_read(const char *text);

typedef enum { LABEL_NONE, LABEL_EVENT, LABEL_FIGURE, LABEL_SHARE, LABEL_TIME } LabelKind;

typedef struct {
    LabelKind kind;
    char name[2 * NAME_BYTES]; /* the event or metric, or "elapsed", "user" or "sys" */
    Unit unit;                 /* that it gives its values */
    bool familiar;             /* it is known by name, and does not merely look like an event's */
    bool needs_unit;
    bool vague; /* some time or other, which is the run's only where the table has no other */
} Label;

Label label_read(const char *text);

/* Of a LABEL_TIME. */
RowKind label_time_kind(const Label *label);

/* The text of the cells, without spaces around them, and the mark that separates them, ' ' for spaces. NULL for a line
 * that is no row of a table. The caller frees it. */
GPtrArray *cells_split(const char *line, char *mark);

/* Of a line such as "fast: cycles=3,100 time=1.02s", the names and the values as two rows of a table, each after a cell
 * for what comes first. False unless two of the names are known. The caller frees them. */
bool cells_of_pairs(const char *line, GPtrArray **names, GPtrArray **values);

/* How many amounts follow the known label that the line starts with, across wide spaces or separators; 0 if anything
 * else follows. Sets the label and the first amount. */
guint line_amounts(const char *line, Label *label, Quantity *first);

/* Whether the line is only a table's rule, such as |---|---| or +=====+. */
bool line_is_rule(const char *line);
