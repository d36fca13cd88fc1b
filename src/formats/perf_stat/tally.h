/* Adds up the rows of one perf stat run, in memory that does not grow with the number of intervals. */
#pragma once

#include "formats/perf_stat/row.h"
#include "model/run.h"

#define TALLY_MAX_EVENTS 4096
#define TALLY_MAX_RUNS 1000

/* How many numbers could only be read with each decimal mark. */
typedef struct {
    int64_t votes[MARK_KINDS];
} Locale;

typedef struct Tally Tally;

/* `subject` is what perf's title says was measured, or NULL for a run pasted without its title. */
Tally *tally_create(const char *subject);
void tally_destroy(Tally *tally);

/* What the text calls the run; "" until it is set. */
const char *tally_label(const Tally *tally);
void tally_set_label(Tally *tally, const char *label);

/* Only the first is kept. */
void tally_warn(Tally *tally, const char *warning);

/* simpleperf scales no count, and its older versions work out rates from the elapsed time. */
void tally_set_simpleperf(Tally *tally);

/* Whether it has the row's count, time or metric already. */
bool tally_holds(const Tally *tally, const Row *row);

/* Forgets its counts, when their totals are about to be printed. */
void tally_forget_counts(Tally *tally);

/* Takes the times of `other`, if that holds just the shell's `time` output and this has none; says whether it did. */
bool tally_borrow_times(Tally *tally, const Tally *other);

/* The first line that holds a count of it, or 0. */
int64_t tally_first_line(const Tally *tally);

/* Whether the row must be another run's. `after_break` says that other text stands between it and the last row. */
bool tally_ends_before(const Tally *tally, const Row *row, bool after_break);

/* Whether it has a title or a row that is surely perf's, so that doubtful rows may join it. */
bool tally_is_open(const Tally *tally);

/* Fails past TALLY_MAX_EVENTS. */
bool tally_add(Tally *tally, const Row *row, int64_t line, GError **error);

Locale tally_locale(const Tally *tally);

/* How sure it is that this is a run and not a program's chatter. */
typedef enum { CREDIT_NONE, CREDIT_LONE_ROW, CREDIT_TABLE, CREDIT_SURE } Credit;
Credit tally_credit(const Tally *tally);

/* Whether it is only the summary that perf can print after the intervals of `earlier`. */
bool tally_sums_up(const Tally *tally, const Tally *earlier);

/* `file` decides the decimal mark when the run's own numbers do not. NULL when a number stays ambiguous. */
Run *tally_to_run(const Tally *tally, Locale file, GError **error);
