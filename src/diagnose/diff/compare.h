/* Why one Run is slower than another. */
#pragma once

#include "diagnose/counts/totals.h"

/* A Run to hold a comparison of two things with these names. */
Run *comparison_create(const char *name_a, const char *name_b);

/* Decides which of two saved or pasted Runs is slower, and explains the gap. Fails when they have no measure in common
 * and no machines to compare. The comparison may come with the measure to use, and with a gate's limit. */
bool compare_runs(Run *result, const Run *a, const Run *b, GError **error);

/* Explains the gap that timing in turns has put in `result`. The figures' elapsed times, or else their CPU times, are
 * in the timed ratio. */
void compare_timed(Run *result, const Totals *a, const Totals *b);
