/* What every report of a recording starts from. report/aggregation.h has the rest of the Profile. */
#pragma once

#include "report/fold.h"

/* Fills the Run's times and its profile's threads, and warns of missing names. `seconds_each` is what a period of 1
 * stands for, or NAN. */
void fold_summarise(const Fold *fold, double seconds_each, Run *run);
