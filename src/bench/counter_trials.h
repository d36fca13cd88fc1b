/* Counts the known loops on each kind of core, and holds each count against what it must be. */
#pragma once

#include "bench/known_loops.h"
#include "model/counter_check.h"
#include "model/run.h"

/* Fills the Run's CounterCheck with readings or an obstacle, and with the counted side of each estimate. */
bool counter_trials_run(const KnownLoop *loops, Run *run, GError **error);
