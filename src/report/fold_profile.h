/* A recording's main event as a Profile, which diagnosis and comparison read like the main job's. */
#pragma once

#include "report/fold.h"

/* Fills the Run's times, and its profile's threads, modules and functions. `seconds_each` is what a period of 1 stands
 * for, or NAN. */
void fold_summarise(const Fold *fold, double seconds_each, Run *run);

/* After that: the lines and activities, which need debug information. */
void fold_summarise_lines(const Fold *fold, double seconds_each, Profile *profile);
