/* Whether b costs more than a limit allows. */
#pragma once

#include "base/statistics.h"
#include "model/comparison.h"

/* It passes only when the whole interval is within the limit, which is a fraction; NAN for no gate. */
Gate gate_judge(Estimate estimate, double limit);

void gate_set(Comparison *comparison, Gate gate);
