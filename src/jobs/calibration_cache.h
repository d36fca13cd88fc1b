/* What has been measured of each machine, kept below $XDG_CACHE_HOME/cpuwhy: the survey that `cpuwhy mem` makes, and
 * the costs of each kind of core. */
#pragma once

#include "model/costs.h"

/* Notes which machine it holds for, and the date. */
void calibration_stamp(Calibration *calibration, const Machine *machine);

bool calibration_store(const Calibration *calibration, GError **error);

/* NULL when there is none for this machine, or it cannot be read. */
Calibration *calibration_load(const Machine *machine);

/* The costs of a kind of core, as in costs_of_kind, with those that have been measured. With `may_measure`, which says
 * that the program is not running, missing or old measurements are made now. */
Costs *costs_at_hand(const Machine *machine, const char *kind, bool may_measure);
