/* The calibration that `cpuwhy mem` keeps for each machine, below $XDG_CACHE_HOME/cpuwhy. */
#pragma once

#include "model/calibration.h"
#include "model/machine.h"

/* Notes which machine it holds for, and the date. */
void calibration_stamp(Calibration *calibration, const Machine *machine);

bool calibration_store(const Calibration *calibration, GError **error);

/* NULL when there is none for this machine, or it cannot be read. */
Calibration *calibration_load(const Machine *machine);
