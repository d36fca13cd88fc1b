/* A hybrid CPU has a PMU for each kind of core, and so two counts for each event. */
#pragma once

#include "model/counts.h"

/* For each event that is listed for several kinds of core, adds their total under its plain name. A program's counts
 * come scaled up as if it had run on that kind throughout, so their sum would be up to twice too high; those of whole
 * CPUs (`system_wide`) just add up. */
void hybrid_add_totals(GPtrArray *counts, bool system_wide);

/* Whether the count is such a total. */
bool hybrid_is_total(const GPtrArray *counts, const Count *count);
