/* Deals the rows of a text out to its runs. */
#pragma once

#include "formats/perf_stat/tally.h"

typedef struct Runs Runs;

Runs *runs_create(void);
void runs_destroy(Runs *runs);

/* The one that is being filled. */
Tally *runs_current(const Runs *runs);

/* `subject` is as in tally_create. `label` is what stands before the title on its line, or "". */
bool runs_start(Runs *runs, const char *subject, const char *label, GError **error);

/* Notes a line that is no row. A short one may be the heading of the next run. */
void runs_note_text(Runs *runs, const char *line);
void runs_note_blank(Runs *runs);

/* The last such line, if no row has come since; or "". */
const char *runs_heading(const Runs *runs);

/* `label` is what stands before the row, or "". Rows with the same label are of one run, wherever they stand. */
bool runs_take(Runs *runs, const Row *row, const char *label, int64_t line, GError **error);

/* Sets `label` to the words from `from` up to `to`, without marks of quoting and what changes from line to line. */
void label_from_words(const Words *words, int from, int to, GString *label);

/* The Runs of these rows, or of the tables' Tallies where there are no rows that are surely a tool's. NULL on failure.
 */
GPtrArray *runs_finish(Runs *runs, const GPtrArray *tables, GError **error);
