/* perf stat -x takes any text as its separator, even the colon or the dash that events have in their names. */
#pragma once

typedef struct {
    char text[9]; /* empty until a row has shown it */
} Separator;

/* Where the line is a row with a separator that pasted_split does not know, or follows one and holds only a metric,
 * puts tabs between its fields in place. */
void separator_make_plain(char *line, Separator *known);
