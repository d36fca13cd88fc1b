#pragma once

#include "model/run.h"

#define DEAD_COUNTER "it read 0, so the counter is dead"

/* Judges imported counts before anything is worked out from them: takes the value from counters that are dead, and
 * warns of heavy multiplexing and of ratios that perf prints though they mean nothing. */
void check_counts(Run *run);
