/* Tables of counts, times and metrics: Markdown, CSV, aligned columns, LIKWID's, and lines of "name: value". The runs
 * may be its columns or its rows. */
#pragma once

#include "formats/perf_stat/tally.h"

typedef struct TableReader TableReader;

TableReader *table_reader_create(void);
void table_reader_destroy(TableReader *reader);

/* Takes each line that is not one of perf's rows, and says whether it holds figures of a table. `heading` is the short
 * line of text before it, or "". */
bool table_reader_take(TableReader *reader, const char *line, int64_t line_number, const char *heading);

/* Says that what comes next belongs to no table that has begun. */
void table_reader_interrupt(TableReader *reader);

/* The Tallies so far, which the reader owns. A table that has begun is not among them. */
const GPtrArray *table_reader_tallies(const TableReader *reader);

/* Whether a table has gone past a limit. */
bool table_reader_failed(const TableReader *reader, GError **error);
