/* Adds up the rows of one perf stat run, in memory that does not grow with the number of intervals. */
#pragma once

#include "formats/perf_stat/row.h"
#include "model/run.h"

#define TALLY_MAX_EVENTS 4096

/* How many numbers could only be read with each decimal mark. */
typedef struct {
    int64_t votes[MARK_KINDS];
} Locale;

typedef struct Tally Tally;

/* `subject` is what perf's title says was measured, or NULL for a run pasted without its title. */
Tally *tally_create(const char *subject);
void tally_destroy(Tally *tally);

/* Whether the row must be another run's. `after_break` says that other text stands between it and the last row. */
bool tally_ends_before(const Tally *tally, const Row *row, bool after_break);

/* Whether it has a title or a row that is surely perf's, so that doubtful rows may join it. */
bool tally_is_open(const Tally *tally);

/* Fails past TALLY_MAX_EVENTS. */
bool tally_add(Tally *tally, const Row *row, int64_t line, GError **error);

/* Adds one value of a share that perf printed; those of several CPUs or intervals are averaged. */
void tally_add_share(Tally *tally, const char *name, double value);

Locale tally_locale(const Tally *tally);

/* How sure it is that this is a run and not a program's chatter: 0 when it is empty, 1 for a lone row, 2 when sure. */
int tally_credit(const Tally *tally);

/* Whether it is only the summary that perf can print after the intervals of `earlier`. */
bool tally_sums_up(const Tally *tally, const Tally *earlier);

/* `file` decides the decimal mark when the run's own numbers do not. NULL when a number stays ambiguous. */
Run *tally_to_run(const Tally *tally, Locale file, GError **error);
