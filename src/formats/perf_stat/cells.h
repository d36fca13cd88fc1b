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
} Label;

Label label_read(const char *text);

/* The text of the cells, without spaces around them, and the mark that separates them, ' ' for spaces. NULL for a line
 * that is no row of a table. The caller frees it. */
GPtrArray *cells_split(const char *line, char *mark);

/* Whether the line is only a table's rule, such as |---|---| or +=====+. */
bool line_is_rule(const char *line);
