/* Findings made from totals, which can say what but never where. */
#pragma once

#include "diagnose/counts/totals.h"

#define WORTH_NAMING 0.1 /* of the time or of a gap */

/* Adds a finding with its cause's stock advice and, unless it is shown, the measurement that would settle it. `run`
 * supplies the command for those. A `share` below 0 marks a rival reading of time that is explained otherwise too. */
Finding *candidate_add(GPtrArray *findings, const Run *run, const char *cause, double share, Confidence confidence);

/* Adds each cause that is not there yet as one possible reading of the same lost `share`. The first carries
 * `observation`. `causes` ends with NULL. */
void candidates_add(GPtrArray *findings, const Run *run, const char *const *causes, double share,
                    const char *observation);

/* What can stall a core's back end, the likeliest first, leaving out what `figures` counted and so has priced. Fills at
 * most `room` causes, the last of them NULL. */
void candidates_for_stall(const Totals *totals, const char **causes, size_t room);

/* Puts the costliest first. Rival readings then lose their share, since they cannot all have it. */
void candidates_rank(GPtrArray *findings);
