/* What a scan over sizes shows. */
#pragma once

#include "model/run.h"

/* For each of `commands` and each setting of the other parameters, adds how the cost follows the parameter that has the
 * most values, if those are sizes; and a chart of it all. */
void diff_add_growth(Run *result, char *const *commands, const GPtrArray *scan);
