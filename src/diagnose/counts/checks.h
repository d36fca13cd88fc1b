#pragma once

#include "model/run.h"

/* Judges imported counts before anything is worked out from them: takes the value from counters that are dead, and
 * warns of heavy multiplexing and of ratios that perf prints though they mean nothing. */
void check_counts(Run *run);
