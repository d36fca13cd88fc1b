/* From folded stacks to the rows of a table. */
#pragma once

#include "report/fold.h"

typedef struct {
    unsigned keys; /* a bit for each OverviewKey; the fold must have them too */
    bool with_children, children_first;
    guint most_rows; /* in all the tables together */
    bool with_inlines;
    bool of_all; /* a table's period includes what the recording's filter left out */
} RowsRequest;

/* Appends a OverviewTable for each of an array of PerfEvent. Fails if the rows pass the recording's limit. */
bool fold_tabulate(Fold *fold, const GPtrArray *events, const RowsRequest *request, GPtrArray *tables, GError **error);
