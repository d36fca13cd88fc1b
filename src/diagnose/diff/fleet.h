/* Many Runs of one job, one from each host. */
#pragma once

#include "model/run.h"

/* Groups the Runs that take alike times, or, when they are of machines alone, that are set up alike. Each other group
 * is explained against the largest. `names` has one for each Run. NULL when they have no measure in common. */
Run *compare_fleet(const GPtrArray *runs, const GPtrArray *names, GError **error);
